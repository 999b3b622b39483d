"""The iteration: from the SST solution to the steady state that simpleFoam would reach.

Damped sweeps follow a pseudo-time, as SIMPLE does, so they settle only on stable states. Anderson acceleration
is several times faster but finds unstable ones too. So it is used only near a steady state, and only while it
moves the way that the sweeps point.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foam_cases.builtin.anderson import Anderson, inner
from foam_cases.builtin.equations import OMEGA, Equations, K, Preconditioner, stress_function
from foam_cases.builtin.stencils import Field
from foam_cases.cache import made_once
from foam_cases.duct import Duct
from foam_cases.flow import Flow, Solution, Status
from tensors.closure import Closure
from tensors.errors import InputError
from tensors.evaluator import Function

# Sizes of a step or move, in the norm of `Solver.weigh`.
TOLERANCE = 4e-4
SETTLING = 3e-3
NEAR = 0.12
BLOWN_UP = 30.0

NEARBY = 0.04  # the error allowed in a difference between flows
DEPTH = 12
DAMPING = 0.6
TYPICAL = Closure({"T2": -1.2})
BUDGET = 200  # sweeps
PATIENCE = 32  # sweeps without a new smallest step
REVIEW = 8  # sweeps after which slow progress renews the axial factors


class Outcome(NamedTuple):
    status: Status
    sweeps: int
    inverse: Preconditioner
    step: float


class Solver:
    """One duct's equations, with the SST solution and its factors, from which every solve starts."""

    def __init__(self, duct: Duct) -> None:
        self.equations = equations = Equations(duct)
        self.step, guess = equations.fields(6), equations.guess()
        self.k_floor = guess[K].max() / 10
        self.anderson = Anderson(equations.fields(6).ravel(), DEPTH)
        sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        folder = made_once(
            "sst",
            [repr(duct).encode(), *sources],
            lambda new: np.save(new / "state.npy", self._find_sst(guess)),
        )
        self.start = np.load(folder / "state.npy")
        self.weigh(self.start)
        equations.load(self.start, stress_function(Closure()))
        self.exact = factors, time = equations.factor_in_plane()
        in_plane = factors.shared(), time
        self.inverse = Preconditioner(in_plane, equations.factor_axial(), equations.factor_turbulence())
        typical = self.start.copy()
        # Factors that include a typical secondary flow's convection save sweeps for most closures.
        if self.settle(typical, stress_function(TYPICAL), self.inverse, 30 * TOLERANCE).status == "converged":
            equations.load(typical, stress_function(TYPICAL))
            self.inverse = Preconditioner(in_plane, equations.factor_axial(), equations.factor_turbulence())

    def inverses(self) -> Iterator[Preconditioner]:
        """To try in turn: a closure near the edge of stability may stall on shared factors alone."""
        yield self.inverse
        if self.inverse.in_plane[0] is not self.exact[0]:
            yield self.inverse._replace(in_plane=self.exact)

    def weigh(self, state: Field) -> None:
        """Set the norm: changes relative to each field's size, summed over cells, per square of the section."""
        weights = self.anderson.weights.reshape(6, -1)
        weights[:K] = [[100], [100], [0], [10]]
        weights[K], weights[OMEGA] = 1 / (state[K] + self.k_floor), 1 / state[OMEGA]
        weights *= (self.equations.areas > 0) / self.equations.duct.ny

    def _find_sst(self, state: Field) -> Field:
        equations, sst = self.equations, stress_function(Closure())
        equations.load(state, sst)
        in_plane = equations.factor_in_plane()
        for sweeps in (1, 1, 1, 1, 2, 2, 4, 8, 50, 50, 50, 50, BUDGET):  # the guess is far off: factor often
            self.weigh(state)
            equations.load(state, sst)
            inverse = Preconditioner(in_plane, equations.factor_axial(), equations.factor_turbulence())
            if self.settle(state, sst, inverse, 1e-7, sweeps).status == "converged":
                return state
        raise InputError(f"SST finds no steady state on {equations.duct}: try another mesh or Reynolds number")

    def advance(self, state: Field, move: Field) -> None:
        floor = state[K:] / 3  # k and omega stay positive
        state += move.reshape(state.shape)
        np.maximum(state[K:], floor, out=state[K:])

    @np.errstate(all="ignore")
    def settle(
        self, state: Field, closure: Function, inverse: Preconditioner, tolerance: float, budget: int = BUDGET
    ) -> Outcome:
        """Iterate `state` in place until both its step and the distance still to go are within `tolerance`."""
        equations, anderson, step = self.equations, self.anderson, self.step.ravel()
        sizes: list[float] = []
        record, recorded, reviewed, damped = math.inf, 0, 0, 0
        anderson.restart()
        step.fill(0)
        for sweep in range(1, budget + 1):
            equations.sweep(state, closure, inverse, self.step)
            sizes.append(size := anderson.size(step))
            if not size < BLOWN_UP * (equations.duct.nz / equations.duct.ny) ** 0.5:
                return Outcome("diverged", sweep, inverse, size)
            if size < 0.8 * record:
                record, recorded = size, sweep
            elif sweep - recorded >= PATIENCE:
                break
            if sweep > damped and (size < NEAR or sweep <= 3):
                move = anderson.propose(state.ravel(), step)
                # A move estimates the distance to go once it has some history, and too low if progress is slow.
                allowed = tolerance * min(1, max(0.05, (22 / sweep) ** 3))
                if size < allowed / 100 or (anderson.count > 3 and max(size, anderson.size(move)) < allowed):
                    return Outcome("converged", sweep, inverse, size)
                if inner(move, step, anderson.weights) < 0:
                    damped = sweep + 2
            else:
                damped = max(damped, sweep)
            if sweep <= damped:
                anderson.restart()
                move = DAMPING * step
            self.advance(state, move)
            if sweep - reviewed >= REVIEW and size > max(0.15 * sizes[-REVIEW], SETTLING):
                # Stale factors lack the convection by the secondary flow, which makes the sweeps oscillate.
                equations.load(state, closure)
                inverse, reviewed = inverse._replace(axial=equations.factor_axial()), sweep
                anderson.restart()
        return Outcome("stalled", sweep, inverse, size)


@lru_cache(8)
def prepare(duct: Duct) -> Solver:
    """What all solves on `duct` share. The SST solution is kept on disk, and computed by one process only."""
    return Solver(duct)


def solve(closure: Closure, duct: Duct, *, tolerance: float = TOLERANCE) -> Solution:
    """The steady flow with `closure`, reached from SST within a fixed budget of sweeps."""
    solver, function = prepare(duct), stress_function(closure)
    for first in solver.inverses():
        state = solver.start.copy()
        status, sweeps, inverse, step = solver.settle(state, function, first, tolerance)
        if status != "stalled":
            break
    if status == "converged" and solver.equations.pressure_gradient > 0:
        return Solution(status, solver.equations.flow(state), sweeps, restart=(state, inverse))
    failure: Status = "diverged" if status == "converged" else status
    return Solution(failure, None, sweeps, f"The step was {step:.2g} after {sweeps} sweeps")


def nearby(solution: Solution, closure: Closure, variants: Iterable[Closure]) -> Iterator[Flow]:
    """The flows of slight `variants` of a solved closure, good for differences from it, in a few sweeps each.

    What is left of the solution's own step is subtracted, and Anderson's history passes from one to the next.
    """
    assert solution.flow
    solver, (start, inverse) = prepare(solution.flow.duct), solution.restart
    equations, step = solver.equations, solver.equations.fields(6)
    anderson, left = Anderson(solver.anderson.weights, 3 * DEPTH), equations.fields(6)
    equations.sweep(start.copy(), stress_function(closure), inverse, left)
    for variant in variants:
        state, function, moved = start.copy(), stress_function(variant), 0.0
        anderson.jump()
        for _ in range(PATIENCE // 2):
            equations.sweep(state, function, inverse, step)
            step -= left
            move = anderson.propose(state.ravel(), step.ravel())
            size = anderson.size(move)
            if not max(size, anderson.size(step.ravel())) > NEARBY * moved:
                break
            solver.advance(state, move)
            moved = max(moved, size)
        yield equations.flow(state)


@lru_cache(8)
def sst(duct: Duct) -> Flow:
    """The flow with no correction."""
    flow = solve(Closure(), duct).flow
    assert flow is not None
    return flow
