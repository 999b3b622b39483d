"""Measured flow to score against, and the scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foam_cases.duct import Duct
from foam_cases.flow import Flow
from tensors.jit import kernel

Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Reference:
    """Points (y, z) of the quarter duct, their areas, and the velocity (x, y, z) there in bulk units.

    A component that was not measured is NaN at every point. `stress` (xx, xy, xz, yy, yz, zz) is only drawn.
    """

    points: np.ndarray
    areas: np.ndarray
    U: np.ndarray
    re_tau: float | None = None
    stress: np.ndarray | None = None

    @cached_property
    def measured(self) -> np.ndarray:
        """Which of the three components there are."""
        return np.isfinite(self.U[0])

    @cached_property
    def known(self) -> np.ndarray:
        """`U` with zeros for the components that were not measured."""
        return np.where(self.measured, self.U, 0.0)

    def content(self) -> bytes:
        """What tells it from other data. Single precision hides the rounding that differs between machines."""
        return np.concatenate([self.points.ravel(), self.known.ravel(), [self.re_tau or 0]]).astype("<f4").tobytes()

    @cached_property
    def _in_plane(self) -> tuple[np.ndarray, float, float]:
        """m_h, sum(m_h^2 V) and sum(|U_h|)."""
        speed = lengths(self.known[:, 1:])
        return speed, float((speed**2 * self.areas).sum()), float(lengths(self.known).sum())

    def misfits(self, velocity: np.ndarray) -> dict[str, np.ndarray]:
        """For a velocity given at the points, rows whose lengths sum to each score. With m the in-plane speed:

        secondary = sum(|m_h - m| m_h V) / sum(m_h^2 V)        velocity = mean(|U - U_h|) / mean(|U_h|)
        """
        speed, energy, total_speed = self._in_plane
        velocity = velocity * self.measured
        secondary = (lengths(velocity[:, 1:]) - speed) * speed * self.areas / energy
        return {"secondary": secondary[:, None], "velocity": (velocity - self.known) / total_speed}

    def alignment(self, velocity: np.ndarray) -> float:
        """The cosine between the two in-plane fields, weighted by area."""
        _, v, w = (velocity * self.measured).T
        ours, theirs = float(((v * v + w * w) * self.areas).sum()), self._in_plane[1]
        overlap = float(((v * self.known[:, 1] + w * self.known[:, 2]) * self.areas).sum())
        return overlap / (ours * theirs) ** 0.5 if ours > 1e-10 * theirs else 0.0  # noise has no direction

    def scores(self, velocity: np.ndarray) -> Scores:
        scores = {name: float(lengths(rows).sum()) for name, rows in self.misfits(velocity).items()}
        return {**scores, "alignment": self.alignment(velocity)}


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


class Sampler:
    """Bilinear interpolation from a duct's cells to points, with the boundary values at its edges."""

    def __init__(self, duct: Duct, points: np.ndarray) -> None:
        self.lower, self.share = np.empty(points.shape, np.int64), np.empty(points.shape)
        for axis, centres in enumerate(([0, *duct.y, 1], [0, *duct.z, duct.aspect])):
            position = np.interp(points[:, axis], centres, np.arange(len(centres)))
            self.lower[:, axis] = np.minimum(position, len(centres) - 2)
            self.share[:, axis] = position - self.lower[:, axis]

    def __call__(self, flow: Flow) -> np.ndarray:
        """The velocity at the points."""
        padded = np.zeros((flow.duct.nz + 2, flow.duct.ny + 2, 3))
        padded[1:-1, 1:-1] = flow.U
        padded[:, 0] = padded[:, 1] * (1, 0, 1)
        padded[0] = padded[1] * (1, 1, 0)
        return _interpolate(padded, self.lower, self.share)


@kernel
def _interpolate(field: np.ndarray, lower: np.ndarray, share: np.ndarray) -> np.ndarray:
    out = np.empty((len(lower), 3))
    for p in range(len(lower)):
        i, j, a, b = lower[p, 0], lower[p, 1], share[p, 0], share[p, 1]
        for c in range(3):
            near = (1 - a) * field[j, i, c] + a * field[j, i + 1, c]
            far = (1 - a) * field[j + 1, i, c] + a * field[j + 1, i + 1, c]
            out[p, c] = (1 - b) * near + b * far
    return out


def voronoi_areas(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The area of each point's Voronoi cell within the rectangle `box`, given as its two corners.

    Mirror images of the outer points across the sides close the cells along them.
    """
    from scipy.spatial import Voronoi

    margin = 1e-9 * (box[1] - box[0])
    points = np.clip(points, box[0] + margin, box[1] - margin)
    images = [points]
    for side in box:
        for axis in (0, 1):
            images.append(points.copy())
            images[-1][:, axis] = 2 * side[axis] - points[:, axis]
    diagram = Voronoi(np.concatenate(images))
    areas = np.zeros(len(diagram.points))
    ends = diagram.vertices[np.array(diagram.ridge_vertices)]
    gaps = np.diff(diagram.points[diagram.ridge_points], axis=1)[:, 0]
    triangles = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) * np.linalg.norm(gaps, axis=1) / 4
    np.add.at(areas, diagram.ridge_points, triangles[:, None])
    return areas[: len(points)]
