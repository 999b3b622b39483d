"""Fitting a sum of terms: weights by least squares, and the constants inside by Levenberg-Marquardt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from closure.tables.data import Data
from closure.tables.linear import solve, standardise
from tensors.evaluator import Program
from tensors.expression import Expr, rounded
from tensors.karva import Symbols, decode

NUDGE = 1e-6  # the relative step of the finite differences


class Sum(NamedTuple):
    intercept: float
    weights: list[float]
    terms: list[Symbols]

    def formula(self) -> Expr:
        """With constants cut to 12 digits, which turns what rounding left of a simple number back into it."""
        expr: Expr = self.intercept
        for weight, term in zip(self.weights, self.terms):
            if weight and expr == 0:
                expr = ("*", weight, decode(term))
            elif weight:
                expr = ("+" if weight > 0 else "-", expr, ("*", abs(weight), decode(term)))
        return rounded(expr, 12)


class _Rows:
    """For any constants: each term, then its change as each constant is nudged, then the target."""

    def __init__(self, terms: Sequence[Symbols], places: list[tuple[int, int]], data: Data) -> None:
        names = [f"c{j}" for j in range(len(places))]
        nudged = [f"d{j}" for j in range(len(places))]
        named = _replaced(terms, places, names)
        exprs = list(map(decode, named))
        changes = [("-", decode((*named[k][:i], d, *named[k][i + 1 :])), exprs[k]) for (k, i), d in zip(places, nudged)]
        self.function = Program([*data.variables, *names, *nudged]).function([*exprs, *changes, 0.0])
        self.data = data

    def __call__(self, constants: np.ndarray) -> np.ndarray:
        self.function.hold(len(self.data.columns), np.concatenate((constants, constants * (1 + NUDGE))))
        rows = self.function(self.data.columns)
        rows[-1] = self.data.y
        return rows


def _replaced(terms: Sequence[Symbols], places: list[tuple[int, int]], values: Sequence[str | float]) -> list[Symbols]:
    lists = list(map(list, terms))
    for (k, i), value in zip(places, values):
        lists[k][i] = value
    return list(map(tuple, lists))


class _Fit:
    def __init__(self, rows: np.ndarray, count: int, weights: np.ndarray) -> None:
        scaled, means, self.deviations = standardise(rows, weights)
        self.rows, self.gram = rows, scaled @ scaled.T
        self.weights = solve(self.gram, count) * self.deviations[-1] / self.deviations[:count]
        self.intercept = float(means[-1] - self.weights @ means[:count])
        self.misses = np.abs(rows[-1] - self.intercept - self.weights @ rows[:count])

    def step(self, owners: list[int], damping: float) -> np.ndarray:
        """The relative change of each constant. The weights are free and undamped, as in variable projection."""
        count, gram = len(self.weights), self.gram.copy()
        inner = np.arange(count, len(gram) - 1)
        gram[inner, inner] += damping
        shares = solve(gram, len(gram) - 1)[count:] * self.deviations[-1] / self.deviations[count:-1]
        owning = self.weights[owners]
        return np.clip(NUDGE * shares / np.where(owning, owning, np.inf), -3, 3)


def fit(terms: Sequence[Symbols], data: Data, steps: int, *, inner: bool = True, absolute: bool = False) -> Sum:
    """The least squared error, or by reweighting the least `absolute` error. Only weights change unless `inner`."""
    places = [(k, i) for k, term in enumerate(terms) for i, s in enumerate(term) if inner and isinstance(s, float)]
    constants, owners = np.array([terms[k][i] for k, i in places], float), [k for k, _ in places]
    rows, count, weights, power = _Rows(terms, places, data), len(terms), data.weights, 1 if absolute else 2
    best, damping = _Fit(rows(constants), count, weights), 1e-4
    for _ in range(steps if places or absolute else 0):
        if absolute:
            weights = data.weights / np.maximum(best.misses, 0.02 * (data.weights @ best.misses) + 1e-100)
            weights /= weights.sum()
            best = _Fit(best.rows, count, weights)
        moved = constants * (1 + best.step(owners, damping))
        trial = _Fit(rows(moved), count, weights)
        if data.weights @ trial.misses**power < data.weights @ best.misses**power:
            best, constants, damping = trial, moved, max(damping / 10, 1e-7)
        else:
            damping *= 30
    intercept = best.intercept if abs(best.intercept) > 1e-11 * np.abs(data.y).max() else 0.0
    return Sum(intercept, best.weights.tolist(), _replaced(terms, places, constants.tolist()))
