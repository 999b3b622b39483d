"""Features and stresses of a flow, from whichever solver."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from foam_cases.builtin import stencils
from foam_cases.builtin.equations import GRADIENT, NO_SLIP, ODD_IN
from foam_cases.flow import Flow
from tensors import pointwise
from tensors.closure import Closure

_axes = lru_cache(8)(stencils.axes)


def local_flow(flow: Flow) -> np.ndarray:
    """What a closure reads in each cell: the rows (*GRADIENT, k, omega, nut, d, nu)."""
    duct = flow.duct
    padded, slopes = np.zeros((duct.nz + 2, duct.ny + 2)), np.zeros((2, duct.nz + 2, duct.ny + 2))
    rows = np.empty((11, duct.nz, duct.ny))
    for i, ring in enumerate((NO_SLIP, *ODD_IN)):
        padded[1:-1, 1:-1] = flow.U[..., i]
        stencils.differentiate(padded.ravel(), ring, *_axes(duct), slopes.reshape(2, -1))
        rows[2 * i : 2 * i + 2] = slopes[:, 1:-1, 1:-1]
    rows[6], rows[7], rows[8], rows[9], rows[10] = flow.k, flow.omega, flow.nut, duct.wall_distance, duct.nu
    return rows.reshape(11, -1)


def features(flow: Flow, names: Sequence[str]) -> np.ndarray:
    """Shape (features, cells)."""
    return pointwise.features(names, GRADIENT)(local_flow(flow))


def normalised_stress(closure: Closure, flow: Flow) -> np.ndarray:
    """tau / 2k, whose trace is 1, as rows xx, xy, xz, yy, yz, zz over the cells."""
    rows = local_flow(flow)
    xy, xz, yy, yz, zy, zz, k, _, nut = rows[:9]
    stress = pointwise.correction(closure, GRADIENT)(rows)[:6]
    stress[1:] -= nut * np.array([xy, xz, 2 * yy, yz + zy, 2 * zz])
    stress /= 2 * np.maximum(k, 1e-300)
    stress[[0, 3, 5]] += 1 / 3
    return stress


def realizability(closure: Closure, flow: Flow) -> np.ndarray:
    """The smallest eigenvalue of tau / 2k in each cell: a stress is realizable if it is not negative."""
    xx, xy, xz, yy, yz, zz = normalised_stress(closure, flow)
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    radius = np.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-30
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    angle = np.arccos(np.clip(determinant / (2 * radius * radius * radius), -1, 1)) / 3  # Cardano's formula
    return mean + 2 * radius * np.cos(angle + 2 * np.pi / 3)


def unrealizable(eigenvalues: np.ndarray) -> float:
    """The share of cells, from their `realizability`."""
    return float((eigenvalues < -1e-9).mean())
