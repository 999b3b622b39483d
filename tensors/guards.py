"""The evaluator's guards, written into an expression only where interval arithmetic finds that they can act."""

import numpy as np

from tensors.evaluator import evaluate
from tensors.expression import HUGE, Expr, variables

LARGEST_FEATURE = 1e9
Interval = tuple[float, float]


def folded(expr: Expr) -> Expr:
    """With each part that has no variable replaced by its value."""
    if not isinstance(expr, tuple):
        return expr
    return (expr[0], *map(folded, expr[1:])) if variables(expr) else float(evaluate(expr, {}))


def guarded(expr: Expr) -> Expr:
    """The same function in ordinary arithmetic and four more operators: divide, logarithm, power and clamp.

    A `^` that remains has a whole, positive, constant exponent.
    """
    return _guarded(expr)[0]


def _guarded(expr: Expr) -> tuple[Expr, Interval]:
    if not isinstance(expr, tuple):
        return expr, (-LARGEST_FEATURE, LARGEST_FEATURE) if isinstance(expr, str) else (expr, expr)
    op, *children = ("^", expr[1], 2.0) if expr[0] == "sqr" else expr
    operands, ranges = zip(*map(_guarded, children))
    last, (low, high) = operands[-1], ranges[-1]

    if op == "/" and low <= 0 <= high:
        return ("clamp", ("divide", *operands)), (-HUGE, HUGE)
    if op == "log" and low <= 0 <= high:
        return ("logarithm", last), (-746, 231)  # of the least and the greatest number
    if op == "^" and not (isinstance(last, float) and last > 0):
        return ("clamp", ("power", *operands)), (-HUGE, HUGE)

    bounds = _bounds(op, ranges)
    if bounds[0] == bounds[1]:
        return bounds[0], bounds
    overflows = op in ("+", "-", "*", "/", "^", "exp") and max(map(abs, bounds)) == HUGE
    if op in ("sqrt", "log") and low < 0:
        operands = (("abs", last),)
    elif op == "exp" and overflows:
        operands = (("min", last, 231.0),)  # just past the clamp, so that no floating-point trap fires
    elif op == "^" and (overflows or not last.is_integer() or last > 1000):
        op = "power"
    return ("clamp", (op, *operands)) if overflows else (op, *operands), bounds


def _bounds(op: str, ranges: tuple[Interval, ...]) -> Interval:
    """Away from a pole each operator is monotonic on either side of zero, so its extremes are at the ends or there."""
    grid = np.meshgrid(*([low, high, min(max(low, 0), high)] for low, high in ranges))
    names = "ab"[: len(ranges)]
    values = evaluate((op, *names), dict(zip(names, grid)))
    return float(values.min()), float(values.max())
