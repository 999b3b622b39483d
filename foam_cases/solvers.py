"""The two solvers behind one interface."""

from typing import Protocol

from foam_cases.duct import Duct
from foam_cases.flow import Solution
from tensors.closure import Closure
from tensors.errors import choose

SOLVERS = ("builtin", "openfoam")


class Solver(Protocol):
    def prepare(self, duct: Duct) -> object:
        """Make what all solves on `duct` share."""

    def solve(self, closure: Closure, duct: Duct) -> Solution:
        """Solve from SST. Whatever the closure does becomes a status."""


def solver_named(name: str) -> Solver:
    from foam_cases import builtin, openfoam

    return builtin if choose("solver", name, SOLVERS) == "builtin" else openfoam
