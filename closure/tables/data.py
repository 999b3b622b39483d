"""A table as the search sees it. Whatever the columns are called, expressions name them x0, x1, ..."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tensors.evaluator import Program
from tensors.expression import Expr
from tensors.jit import kernel

SLOT = "y"
CHUNK = 1 << 13  # rows evaluated at once, so that memory does not grow with rows times formulas


def placeholders(count: int) -> tuple[str, ...]:
    return tuple(f"x{i}" for i in range(count))


class _Shared(Program):
    """Looks a subtree up before descending into it, since the members of a population share most of theirs."""

    def __init__(self, inputs: Sequence[str]) -> None:
        super().__init__(inputs)
        self.known: dict[Expr, int] = {}

    def _register(self, expr: Expr) -> int:
        if (register := self.known.get(expr)) is None:
            register = self.known[expr] = Program._register(self, expr)
        return register


@dataclass(frozen=True)
class Data:
    """`columns` is (variables, rows), and `weights` sum to 1."""

    columns: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None, names: Sequence[str] = ()) -> Self:
        """Equal rows are merged and all are sorted by a hash, so a weight of 2 is exactly a repeated row."""
        weights = np.ones(len(y)) if weights is None else weights
        kept = np.flatnonzero(weights)
        keys = pd.util.hash_pandas_object(pd.DataFrame(x, copy=False).assign(y=y), index=False).to_numpy()
        _, first, group = np.unique(keys[kept], return_index=True, return_inverse=True)
        rows, merged = kept[first], np.bincount(group, weights[kept])
        columns = np.ascontiguousarray(x.T.take(rows, axis=1), float)
        return cls(columns, y[rows].astype(float), merged / merged.sum(), tuple(names) or placeholders(len(columns)))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return placeholders(len(self.columns))

    def sample(self, rows: int) -> Self:
        """At most `rows` rows. The hash has shuffled them."""
        if rows >= len(self.y):
            return self
        weights = self.weights[:rows] / self.weights[:rows].sum()
        return replace(self, columns=self.columns[:, :rows].copy(), y=self.y[:rows], weights=weights)

    def errors(self, formulas: Sequence[Expr]) -> np.ndarray:
        """The weighted mean absolute error of each formula."""
        function, sums = _Shared(self.variables).function(formulas), np.zeros(len(formulas))
        for start in range(0, len(self.y), CHUNK):
            rows = slice(start, start + CHUNK)
            _add_errors(function(np.ascontiguousarray(self.columns[:, rows])), self.y[rows], self.weights[rows], sums)
        return sums


@kernel
def _add_errors(values: np.ndarray, y: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(values)):
        error = 0.0
        for i in range(len(y)):
            error += weights[i] * abs(values[row, i] - y[i])
        sums[row] += error
