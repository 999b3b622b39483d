"""Measured flow to score against, and the scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foam_cases.duct import Duct
from foam_cases.flow import Flow
from tensors.jit import kernel

Scores = dict[str, float]
SCORES = ("secondary", "velocity", "alignment", "re_tau")


@dataclass(frozen=True, eq=False)
class Reference:
    """Points (y, z) of the quarter duct, their areas, and the velocity (x, y, z) there in bulk units.

    A component that was not measured is NaN at every point. `stress` holds the Reynolds stress
    (xx, xy, xz, yy, yz, zz), where it is known.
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

    def scores(self, velocity: np.ndarray) -> Scores:
        """Score a velocity given at the points. With m the in-plane speed and h marking the reference:

        - secondary = sum(|m_h - m| m_h V) / sum(m_h^2 V)
        - velocity = mean(|U - U_h|) / mean(|U_h|)
        - alignment is the cosine between the two in-plane fields, weighted by V
        """
        return dict(zip(SCORES, _scores(velocity, self.known, self.measured, self.areas)))


@kernel
def _scores(ours: np.ndarray, theirs: np.ndarray, measured: np.ndarray, areas: np.ndarray) -> tuple[float, ...]:
    misfit = energy = reference_energy = overlap = error = speed = 0.0
    for p in range(len(areas)):
        u, v, w = ours[p, 0] * measured[0], ours[p, 1] * measured[1], ours[p, 2] * measured[2]
        uh, vh, wh = theirs[p, 0], theirs[p, 1], theirs[p, 2]
        m, mh = np.sqrt(v * v + w * w), np.sqrt(vh * vh + wh * wh)
        misfit += abs(mh - m) * mh * areas[p]
        energy += m * m * areas[p]
        reference_energy += mh * mh * areas[p]
        overlap += (v * vh + w * wh) * areas[p]
        error += np.sqrt((u - uh) ** 2 + (v - vh) ** 2 + (w - wh) ** 2)
        speed += np.sqrt(uh * uh + mh * mh)
    moving = energy > 1e-10 * reference_energy  # rounding noise has no direction
    alignment = overlap / np.sqrt(energy * reference_energy) if moving else 0.0
    return misfit / reference_energy, error / speed, alignment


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
