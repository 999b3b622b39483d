"""The one evaluator: expressions become instructions for a vectorised interpreter, so none is ever compiled.

Every operator is defined for all finite operands, here and in the OpenFOAM model alike:

- every result is clamped to [-1e100, 1e100];
- x/0 = 0, sqrt(x) = sqrt|x|, log(x) = log|x| and log(0) = 0;
- a^b is the usual power for whole b and |a|^b otherwise, and 0 to a negative power is 0.
"""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tensors.expression import ARITY, HUGE, Expr
from tensors.jit import exact_kernel

_CODES = {op: code for code, op in enumerate(ARITY)}
ADD, SUB, MUL, DIV, POW, NEG, SQR, SQRT, ABS, EXP, LOG, TANH, MIN, MAX = _CODES.values()
BLOCK = 128  # points per pass: enough to hide the dispatch, few enough to keep the registers in cache


class Program:
    """Instructions `(code, target, left, right)` on numbered registers. A repeated subexpression runs once."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self.names = {name: register for register, name in enumerate(inputs)}
        self.size = len(inputs)
        self.constants: dict[float, int] = {}
        self.instructions: dict[tuple[int, int, int], int] = {}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.names, twin.constants = dict(self.names), dict(self.constants)
        twin.instructions = dict(self.instructions)
        return twin

    def define(self, name: str, expr: Expr) -> None:
        """Let later expressions use `expr` as a variable."""
        self.names[name] = self._register(expr)

    def _register(self, expr: Expr) -> int:
        if isinstance(expr, str):
            return self.names[expr]
        if isinstance(expr, tuple):
            left = self._register(expr[1])
            right = self._register(expr[2]) if len(expr) == 3 else left
            register = self.instructions.setdefault((_CODES[expr[0]], left, right), self.size)
        else:
            register = self.constants.setdefault(expr, self.size)
        self.size += register == self.size
        return register

    def function(self, outputs: Sequence[Expr]) -> "Function":
        registers = [self._register(expr) for expr in outputs]
        return Function(self, np.array(registers, dtype=np.int64))


class Function:
    """Maps inputs of shape (variables, points) to outputs of shape (expressions, points)."""

    def __init__(self, program: Program, outputs: np.ndarray) -> None:
        rows = [(code, target, left, right) for (code, left, right), target in program.instructions.items()]
        self.code = np.array(rows, dtype=np.uint32).reshape(-1, 4)
        self.outputs = outputs
        self.registers = aligned((program.size, BLOCK))
        _reuse_registers(self.code, self.outputs, program.size)
        self.registers[list(program.constants.values())] = np.array(list(program.constants))[:, None]

    def hold(self, first: int, values: np.ndarray) -> None:
        """Give the last inputs, from number `first` on, the same value at every point. Calls then leave them out."""
        self.registers[first : first + len(values)] = values[:, None]

    def __call__(self, inputs: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = np.empty((len(self.outputs), inputs.shape[1])) if out is None else out
        _run(self.code, self.registers, inputs, self.outputs, out)
        return out


def evaluate(expr: Expr, values: Mapping[str, ArrayLike]) -> np.ndarray:
    """One expression at the points given by the broadcast `values`."""
    columns = np.array(np.broadcast_arrays(*values.values(), 0.0), dtype=float)
    result = Program(list(values)).function([expr])(columns.reshape(len(columns), -1)[:-1])
    return result.reshape(columns.shape[1:])


def aligned(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, where vector loads and stores are twice as fast."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, dtype=np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@exact_kernel
def _reuse_registers(code: np.ndarray, outputs: np.ndarray, size: int) -> None:
    """Renumber the results to use registers whose values are spent, so that the few in use stay in the L1 cache."""
    last_read, homes, computed = np.zeros(size, np.int64), np.arange(size), np.zeros(size, np.bool_)
    for line in range(len(code)):
        last_read[code[line, 2]] = last_read[code[line, 3]] = line
    for output in outputs:
        last_read[output] = len(code)
    spare, count = np.empty(size, np.int64), 0
    for line in range(len(code)):
        target, left, right = code[line, 1], code[line, 2], code[line, 3]
        computed[target] = True
        if count:
            count -= 1
            homes[target] = spare[count]
        code[line, 1], code[line, 2], code[line, 3] = homes[target], homes[left], homes[right]
        for operand in (left, right):
            if computed[operand] and last_read[operand] == line:
                spare[count], count, last_read[operand] = homes[operand], count + 1, -1
    for i in range(len(outputs)):
        outputs[i] = homes[outputs[i]]


@exact_kernel
def _clamp(x: float) -> float:
    return HUGE if x > HUGE else -HUGE if x < -HUGE else x


@exact_kernel
def _power(a: float, b: float) -> float:
    if a == 0 and b < 0:
        return 0.0
    return math.pow(a if b == np.floor(b) else abs(a), b)


@exact_kernel
def _run(code: np.ndarray, r: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, out.shape[1], BLOCK):
        count = min(BLOCK, out.shape[1] - start)
        points = range(min(BLOCK, (count + 31) // 32 * 32))  # whole vectors; the surplus is never read
        for row in range(len(inputs)):
            source = inputs[row, start:]
            for i in range(count):
                r[row, i] = source[i]
        for line in range(len(code)):
            op, t, a, b = code[line, 0], code[line, 1], code[line, 2], code[line, 3]
            if op == MUL or op == SQR:  # noqa: SIM109
                for i in points:
                    r[t, i] = _clamp(r[a, i] * r[b, i])
            elif op == ADD:
                for i in points:
                    r[t, i] = _clamp(r[a, i] + r[b, i])
            elif op == SUB:
                for i in points:
                    r[t, i] = _clamp(r[a, i] - r[b, i])
            elif op == DIV:
                for i in points:
                    r[t, i] = _clamp(r[a, i] / r[b, i]) if r[b, i] != 0 else 0.0
            elif op == NEG:
                for i in points:
                    r[t, i] = -r[a, i]
            elif op == SQRT:
                for i in points:
                    r[t, i] = math.sqrt(abs(r[a, i]))
            elif op == ABS:
                for i in points:
                    r[t, i] = abs(r[a, i])
            elif op == MIN:
                for i in points:
                    r[t, i] = min(r[a, i], r[b, i])
            elif op == MAX:
                for i in points:
                    r[t, i] = max(r[a, i], r[b, i])
            elif op == POW:
                for i in points:
                    r[t, i] = _clamp(_power(r[a, i], r[b, i]))
            elif op == EXP:
                for i in points:
                    r[t, i] = _clamp(math.exp(r[a, i]))
            elif op == LOG:
                for i in points:
                    r[t, i] = math.log(abs(r[a, i])) if r[a, i] != 0 else 0.0
            else:
                for i in points:
                    r[t, i] = math.tanh(r[a, i])
        for row in range(len(outputs)):
            source, target = r[outputs[row]], out[row, start:]
            for i in range(count):
                target[i] = source[i]
