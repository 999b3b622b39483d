"""Symbolic regression as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, check_random_state, validate_data
from threadpoolctl import threadpool_limits

from closure.search.tally import pareto
from closure.tables.data import Data
from closure.tables.experience import EXPERIENCE, Experience, save
from closure.tables.formula import MODEL, Formula
from closure.tables.search import Watch, search
from closure.tables.settings import TableSettings
from closure.tables.units import dimensions
from tensors.errors import InputError
from tensors.expression import size

LARGEST = 1e80


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Finds a formula for y with a low mean absolute error.

    A parameter left at None takes the value of `preset`, and `options` holds any other setting of
    `docs/regression.md`. After `fit`, `formula_` is the result, and `front_` lists the formulas that no smaller
    one beats. Each has `text()`, `sympy()`, `latex()`, `size`, `error` and `save(path)`.
    """

    def __init__(
        self,
        method: str = "gep",
        *,
        preset: str = "default",
        generations: int | None = None,
        seconds: float | None = None,
        max_size: int | None = None,
        functions: Sequence[str] | None = None,
        proportion: float | None = None,
        units: Mapping[str, str] | None = None,
        model: str | Path | None = None,
        sources: Sequence[str | Path] | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method, self.preset, self.generations, self.seconds = method, preset, generations, seconds
        self.max_size, self.functions, self.proportion, self.units = max_size, functions, proportion, units
        self.model, self.sources, self.options, self.random_state = model, sources, options, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, watch: Watch | None = None) -> Self:
        """`watch` is called after each generation with its number and the best expression so far."""
        given = {key: value for key, value in self.get_params().items() if value is not None}
        state = given.pop("random_state", None)
        seed = int(state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31))
        options = given.pop("options", {})
        settings = TableSettings.resolve(**given | {"seed": seed} | dict(options))
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        if max(X.max(), -X.min(), np.abs(y).max()) > LARGEST:
            raise InputError(f"the table has a number beyond {LARGEST:g}: use larger units")
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        if not weights.any():
            raise InputError("every sample weight is zero: give some row a weight")
        data = Data.of(X, y.astype(float), weights, list(getattr(self, "feature_names_in_", ())))
        with threadpool_limits(1):  # the matrices are too small to share out
            found = search(data, settings, watch)
        scored = [
            {"size": size(expr), "fitness": error, "formula": Formula(expr, data.names, error)}
            for expr, error in zip(found.formulas, data.errors(found.formulas).tolist())
        ]
        self.formula_: Formula = scored[0]["formula"]
        self.front_: list[Formula] = [entry["formula"] for entry in pareto(scored)]
        self.steps_ = found.steps
        self.experience_ = Experience.of(data, dimensions(data.names, settings.units), found.ranked)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.formula_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def save(self, folder: str | Path) -> None:
        """Write the formula, and the best candidates for `sources` or `closure.train` to learn from."""
        check_is_fitted(self)
        self.formula_.save(Path(folder) / MODEL)
        save([self.experience_], Path(folder) / EXPERIENCE)

    def sympy(self) -> Any:
        check_is_fitted(self)
        return self.formula_.sympy()

    def latex(self) -> str:
        check_is_fitted(self)
        return self.formula_.latex()
