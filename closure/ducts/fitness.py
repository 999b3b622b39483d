"""The fitness of a flow: an objective, plus guards that keep it from crowning nonsense.

`secondary` alone is blind to the sense of rotation and to the axial flow. Each guard adds a penalty that grows
from zero as it is broken, so the search can climb back; a closure that breaks one never wins.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from foam_cases import builtin
from foam_cases.cases import Case
from foam_cases.flow import Flow, Solution
from foam_cases.reference import Scores, lengths
from foam_cases.solvers import Solver
from foam_cases.stress import realizability, unrealizable
from tensors.closure import Closure

FRICTION_MARGIN = 0.03  # on top of SST's own error in re_tau
# How far from SST a quantity that the reference lacks may go: about as far as SST is from the DNS.
BLIND_FRICTION, BLIND_AXIAL = 0.05, 0.13


class Terms(NamedTuple):
    """The fitness is the sum of the lengths of all rows of the `misfits`, and of the positive `excesses`."""

    misfits: list[np.ndarray]
    excesses: np.ndarray

    def total(self) -> float:
        return float(sum(lengths(rows).sum() for rows in self.misfits) + self.excesses.clip(min=0).sum())


class Judgement(NamedTuple):
    terms: Terms
    scores: Scores
    broken: list[str]  # guards


class Fitness:
    """`objective` weighs `secondary`, `velocity` and `friction`, the relative error in `re_tau`.

    `realizability` weighs the mean, over the cells, of how far the stress is from realizable.
    """

    def __init__(self, case: Case, objective: Mapping[str, float], realizability: float) -> None:
        assert case.reference is not None
        self.case, self.reference = case, case.reference
        self.objective, self.realizability = objective, realizability
        sst = builtin.sst(case.duct)
        self.sst_axial, self.sst_scores = case.sample(sst)[:, 0], case.score(sst)
        self.re_tau = self.reference.re_tau or sst.re_tau
        margin = FRICTION_MARGIN if self.reference.re_tau else BLIND_FRICTION
        self.friction_limit = abs(sst.re_tau / self.re_tau - 1) + margin

    def notes(self) -> list[str]:
        """What the summary must say of guards that lack their data."""
        blind = [("re_tau", BLIND_FRICTION)] * (not self.reference.re_tau)
        blind += [("the axial velocity", BLIND_AXIAL)] * (not self.reference.measured[0])
        return [f"{self.case.name} lacks {what}, so it is kept within {by:.0%} of SST's." for what, by in blind]

    def __call__(self, closure: Closure, flow: Flow) -> Judgement:
        velocity = self.case.sample(flow)
        misfits = self.reference.misfits(velocity)
        scores = {name: float(lengths(rows).sum()) for name, rows in misfits.items()}
        scores |= {"alignment": self.reference.alignment(velocity), "re_tau": flow.re_tau}
        friction = flow.re_tau / self.re_tau - 1
        misfits["friction"] = np.array([[friction]])

        if self.reference.measured[0]:
            axial = scores["velocity"] / self.sst_scores["velocity"] - 1
        else:
            axial = np.abs(velocity[:, 0] - self.sst_axial).sum() / self.sst_axial.sum() / BLIND_AXIAL - 1
        guards = {
            "alignment": -scores["alignment"],
            "velocity": axial,
            "re_tau": 10 * (abs(friction) - self.friction_limit),
        }
        shortfall = -realizability(closure, flow)
        scores["unrealizable"] = unrealizable(-shortfall)
        cells = shortfall * self.realizability / len(shortfall) if self.realizability else []
        terms = Terms(
            [weight * misfits[name] for name, weight in self.objective.items() if weight],
            np.concatenate([list(guards.values()), cells]),
        )
        return Judgement(terms, scores, [name for name, excess in guards.items() if excess > 1e-9])


class Trial(NamedTuple):
    """A closure, solved on each case in turn until one fails."""

    solutions: list[Solution]
    judgements: list[Judgement]

    @property
    def fitness(self) -> float:
        """The mean over the cases."""
        if len(self.judgements) < len(self.solutions):
            return np.inf
        return sum(judgement.terms.total() for judgement in self.judgements) / len(self.judgements)


def judge(closure: Closure, fitnesses: Sequence[Fitness], solver: Solver) -> Trial:
    trial = Trial([], [])
    for fitness in fitnesses:
        trial.solutions.append(solution := solver.solve(closure, fitness.case.duct))
        if not solution.flow:
            break
        trial.judgements.append(fitness(closure, solution.flow))
    return trial
