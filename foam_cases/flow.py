"""What both solvers return."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from foam_cases.duct import Duct

Status = Literal["converged", "diverged", "stalled", "timeout"]


@dataclass(frozen=True, eq=False)
class Flow:
    """Cell values: `U` of shape (nz, ny, 3), the others (nz, ny). `pressure_gradient` is -dp/dx."""

    duct: Duct
    U: np.ndarray
    k: np.ndarray
    omega: np.ndarray
    nut: np.ndarray
    pressure_gradient: float

    @property
    def re_tau(self) -> float:
        """From the perimeter mean of the wall stress, which balances the pressure gradient."""
        stress = self.pressure_gradient * self.duct.aspect / (1 + self.duct.aspect)
        return math.sqrt(stress) * self.duct.re_b if stress > 0 else math.nan


@dataclass(frozen=True, eq=False)
class Solution:
    """Only a converged solve has a `flow`. For the others `log` says what happened.

    `restart` is the solver's own state, from which it can solve nearby closures.
    """

    status: Status
    flow: Flow | None = None
    iterations: int = 0
    log: str = ""
    restart: Any = None
