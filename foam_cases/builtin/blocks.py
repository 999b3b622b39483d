"""A direct solver for stencil operators: block elimination along z, in single precision.

The inverse of each eliminated block is stored, so a solve is two dense products per block, with no chain of
dependent scalar steps. Time and memory grow in step with nz.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import uint64 as u

from tensors.evaluator import aligned
from tensors.jit import kernel

Field = np.ndarray
STENCIL = ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0))  # steps along z and y


class Band(NamedTuple):
    """The coupling of each line of cells to one line: in block b, row i has entries[d, b, i] in column i + offsets[d]."""

    offsets: np.ndarray
    entries: np.ndarray


@lru_cache(16)
def _probes(row: int, size: int, nz: int, nx: int) -> tuple[Field, np.ndarray]:
    """Five probes, each with one cell of every stencil, and where their responses hold each matrix entry."""
    j, i = np.indices((nz, nx))
    cells = (j + 1) * row + i + 1
    probes = np.zeros((5, size))
    probes[(i + 2 * j) % 5, cells] = 1
    dj, di = np.array(STENCIL).T[:, :, None, None]
    inside = (i + di >= 0) & (i + di < nx) & (j + dj >= 0) & (j + dj < nz)
    return probes, np.where(inside, (i + di + 2 * (j + dj)) % 5 * size + cells, 0)


class Factors:
    """The inverse of a linear five-point `operator` on padded fields of shape (components, size).

    The unknowns are the first `shape` = (nz, nx) inner cells. The matrix is read off the operator by probing.
    """

    def __init__(
        self, operator: Callable[[Field], Field], components: int, row: int, size: int, shape: tuple[int, int]
    ) -> None:
        (nz, nx), self.row, self.nx = shape, row, shape[1]
        block = components * nx
        probes, places = _probes(row, size, nz, nx)
        diagonals: dict[tuple[int, int], Field] = defaultdict(lambda: np.zeros((nz, components, nx)))
        for source, unit in enumerate(np.eye(components)):
            responses = np.hstack([operator(np.outer(unit, probe)).reshape(components, size) for probe in probes])
            responses[:, 0] = 0  # stands for the entries that lie outside
            for target, response in enumerate(responses):
                for (dj, di), entries in zip(STENCIL, response[places]):
                    if source == target or entries.any():
                        diagonals[dj, (source - target) * nx + di][:, target] += entries

        def band(dj: int) -> Band:
            offsets = [offset for line, offset in diagonals if line == dj]
            return Band(np.array(offsets), np.array([diagonals[dj, o].reshape(nz, block) for o in offsets]))

        self.inverses = aligned((nz, -(-block // 8) * 8, -(-block // 16) * 16), np.float32)
        before, after = band(-1), band(1)
        _eliminate(before, band(0), after, self.inverses)
        self.before, self.after = (Band(b.offsets, b.entries.astype(np.float32)) for b in (before, after))

    def solve(self, residual: Field, out: Field) -> None:
        _solve(self.inverses, self.before, self.after, self.row, self.nx, residual, out)


@kernel
def _invert(a: np.ndarray) -> None:
    """Gauss-Jordan in place. The blocks are diagonally dominant or quasi-definite, so no pivoting is needed."""
    pivot = np.empty(a.shape[1])
    for p in range(len(a)):
        scale = 1 / a[p, p]
        a[p, p] = 1.0
        for i in range(len(pivot)):
            pivot[i] = a[p, i] * scale
        for j in range(len(a)):
            factor = a[j, p]
            a[j, p] = 0.0
            for i in range(len(pivot)):
                a[j, i] -= factor * pivot[i]
        for i in range(len(pivot)):
            a[p, i] = pivot[i]


@kernel
def _eliminate(before: Band, within: Band, after: Band, inverses: Field) -> None:
    n = within.entries.shape[2]
    inverse, product = np.zeros((n, inverses.shape[2])), np.zeros((n, inverses.shape[2]))
    for b in range(len(inverses)):
        product.fill(0.0)
        for d, offset in enumerate(before.offsets):
            for j in range(max(0, -offset), min(n, n - offset)):
                for i in range(n):
                    product[u(j), i] += before.entries[d, b, u(j)] * inverse[u(j + offset), i]
        inverse.fill(0.0)
        for d, offset in enumerate(within.offsets):
            for j in range(max(0, -offset), min(n, n - offset)):
                inverse[j, j + offset] += within.entries[d, b, j]
        for d, offset in enumerate(after.offsets):
            for j in range(n):
                for i in range(max(0, -offset), min(n, n - offset)):
                    inverse[j, u(i + offset)] -= product[j, u(i)] * after.entries[d, b - 1, u(i)]
        _invert(inverse)
        for i in range(n):
            for j in range(n):
                inverses[b, i, j] = inverse[j, i]


@kernel
def _add_product(columns: Field, b: int, x: Field, out: Field) -> None:
    """out += block b times x. Eight columns a pass keep the sums in registers."""
    for j in range(0, columns.shape[1], 8):
        x0, x1, x2, x3 = x[u(j)], x[u(j + 1)], x[u(j + 2)], x[u(j + 3)]
        x4, x5, x6, x7 = x[u(j + 4)], x[u(j + 5)], x[u(j + 6)], x[u(j + 7)]
        c = columns[b, j : j + 8]
        for i in range(len(out)):
            low = c[0, i] * x0 + c[1, i] * x1 + c[2, i] * x2 + c[3, i] * x3
            out[i] += low + c[4, i] * x4 + c[5, i] * x5 + c[6, i] * x6 + c[7, i] * x7


@kernel
def _subtract_coupling(band: Band, b: int, x: Field, out: Field) -> None:
    n = band.entries.shape[2]
    for d, offset in enumerate(band.offsets):
        for i in range(max(0, -offset), min(n, n - offset)):
            out[u(i)] -= band.entries[d, b, u(i)] * x[u(i + offset)]


@kernel
def _solve(inverses: Field, before: Band, after: Band, row: int, nx: int, residual: Field, out: Field) -> None:
    x = np.zeros((len(inverses) + 1, inverses.shape[2]), np.float32)  # the last line is zero, at either end
    right = np.zeros(inverses.shape[1], np.float32)
    for b in range(len(inverses)):
        for component in range(len(out)):
            for i in range(nx):
                right[u(component * nx + i)] = residual[component, u((b + 1) * row + 1 + i)]
        _subtract_coupling(before, b, x[b - 1], right)
        _add_product(inverses, b, right, x[b])
    for b in range(len(inverses) - 1, -1, -1):
        right.fill(0)
        _subtract_coupling(after, b, x[b + 1], right)
        _add_product(inverses, b, right, x[b])
        for component in range(len(out)):
            for i in range(nx):
                out[component, u((b + 1) * row + 1 + i)] = x[b, u(component * nx + i)]
