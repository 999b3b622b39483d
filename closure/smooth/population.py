"""A whole population of smooth trees in one compiled call, with the guards of `tensors.evaluator`."""

import math

import numpy as np

from tensors.expression import HUGE
from tensors.jit import kernel

OPERATORS = ("+", "-", "*", "/", "sqr", "sqrt", "abs", "exp", "log", "tanh")
ADD, SUB, MUL, DIV, SQR, SQRT, ABS, EXP, LOG, TANH = range(len(OPERATORS))


@kernel
def _clamp(x: float) -> float:
    return min(max(x, -HUGE), HUGE)


@kernel
def _apply(op: int, a: float, b: float) -> float:
    if op == DIV:
        return _clamp(a / b) if b != 0 else 0.0
    x = abs(a + b)
    if op == SQR:
        return _clamp(x * x)
    if op == SQRT:
        return math.sqrt(x)
    if op == LOG:
        return math.log(x) if x != 0 else 0.0
    return _clamp(x) if op == ABS else _clamp(math.exp(a + b)) if op == EXP else math.tanh(a + b)


@kernel
def _node(op: int, share: float, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Add one operator's share. The common operators have loops of their own, which vectorise."""
    if op in (ADD, SUB):
        sign = 1.0 if op == ADD else -1.0
        for i in range(len(out)):
            out[i] += share * _clamp(left[i] + sign * right[i])
    elif op == MUL:
        for i in range(len(out)):
            out[i] += share * _clamp(left[i] * right[i])
    else:
        for i in range(len(out)):
            out[i] += share * _apply(op, left[i], right[i])


@kernel
def _leaf(op: int, beta: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    """The sum or the product of a leaf's operands."""
    out[:] = beta[-1]
    for j in range(len(x)):
        weight, rest = -beta[j] if op == SUB else beta[j], 1 - abs(beta[j])
        if op == MUL:
            for i in range(len(out)):
                out[i] = _clamp(out[i] * (rest + weight * x[j, i]))
        elif op == DIV:
            for i in range(len(out)):
                out[i] = _clamp(out[i] * (rest + _apply(DIV, weight, x[j, i])))
        else:
            for i in range(len(out)):
                out[i] += weight * x[j, i]


@kernel
def outputs(ops: np.ndarray, alpha: np.ndarray, beta: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The roots, as (trees, points). The children of node i are 2i + 1 and 2i + 2."""
    nodes, inner, points = alpha.shape[1], alpha.shape[1] // 2, x.shape[1]
    roots, values = np.empty((len(alpha), points)), np.empty((nodes, points))
    leaf, zero = np.empty(points), np.zeros(points)
    for tree in range(len(alpha)):
        values[:] = 0.0
        for node in range(nodes - 1, -1, -1):
            for k, op in enumerate(ops):
                share = alpha[tree, node, k]
                if share and node < inner:
                    _node(op, share, values[2 * node + 1], values[2 * node + 2], values[node])
                elif share:
                    _leaf(op, beta[tree, node - inner], x, leaf)
                    _node(op if op > DIV else ADD, share, leaf, zero, values[node])
        for i in range(points):
            roots[tree, i] = values[0, i]
    return roots
