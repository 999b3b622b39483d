"""A chromosome's slots as a closure's coefficients: `T2` holds lambda_2, and `production.T1` holds mu_1."""

from collections.abc import Mapping

from closure.search.chromosome import Formulas
from tensors.closure import Closure
from tensors.expression import parse
from tensors.features import FEATURES

PRODUCTION = "production."


def closure_of(formulas: Formulas) -> Closure:
    mus = {slot.removeprefix(PRODUCTION): e for slot, e in formulas.items() if slot.startswith(PRODUCTION)}
    return Closure({slot: e for slot, e in formulas.items() if not slot.startswith(PRODUCTION)}, mus)


def formulas_of(closure: Closure) -> Formulas:
    return {**closure.anisotropy, **{PRODUCTION + name: e for name, e in closure.production.items()}}


def read_candidate(candidate: Mapping[str, str]) -> Closure:
    """From the `candidate` of a journal line."""
    return closure_of({slot: parse(text, FEATURES) for slot, text in candidate.items()})
