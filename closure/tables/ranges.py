"""Interval arithmetic, to refuse terms with a pole among or just beside the rows (Keijzer, EuroGP 2003)."""

import math
from collections.abc import Callable, Mapping

from closure.tables.data import Data
from tensors.expression import Expr

Interval = tuple[float, float]
_RISING: dict[str, Callable[[float], float]] = {
    "sqr": lambda x: x * x,
    "abs": abs,
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "tanh": math.tanh,
}


def column_ranges(data: Data, share: float = 0.05) -> dict[str, Interval]:
    """Widened by a `share` at each end for rows not yet seen, but never across zero."""
    ranges = {}
    for name, low, high in zip(data.variables, data.columns.min(1).tolist(), data.columns.max(1).tolist()):
        margin = share * (high - low)
        ranges[name] = (
            max(low - margin, low / 2 if low >= 0 else -math.inf),
            min(high + margin, high / 2 if high <= 0 else math.inf),
        )
    return ranges


def bounds(expr: Expr, ranges: Mapping[str, Interval]) -> Interval | None:
    """What `expr` cannot leave while its variables stay in `ranges`, or None if it may have a pole there."""
    try:
        low, high = _bounds(expr, ranges)
    except (ArithmeticError, ValueError):
        return None
    return (low, high) if -1e90 < low <= high < 1e90 else None


def _bounds(expr: Expr, ranges: Mapping[str, Interval]) -> Interval:
    if not isinstance(expr, tuple):
        return ranges[expr] if isinstance(expr, str) else (expr, expr)
    op, (a, b) = expr[0], _bounds(expr[1], ranges)
    if op == "neg":
        return -b, -a
    signed = op == "^" and a < 0
    if op in ("sqr", "abs", "sqrt", "log", "^") and a < 0:
        a, b = max(-b, 0.0), max(-a, b)
    if len(expr) == 2:
        return _RISING[op](a), _RISING[op](b)
    c, d = _bounds(expr[2], ranges)
    if op == "+":
        return a + c, b + d
    if op == "-":
        return a - d, b - c
    if op in ("min", "max"):
        return (min(a, c), min(b, d)) if op == "min" else (max(a, c), max(b, d))
    if op == "/":
        if c <= 0 <= d:
            raise ZeroDivisionError
        c, d = 1 / c, 1 / d
    corners = (a**c, a**d, b**c, b**d) if op == "^" else (a * c, a * d, b * c, b * d)
    return -max(corners) if signed else min(corners), max(corners)
