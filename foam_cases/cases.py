"""Cases: a duct, with the reference data that solutions on it are scored against."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from foam_cases import dns
from foam_cases.duct import DUCTS, Duct
from foam_cases.flow import Flow
from foam_cases.own import OwnDuct, reference
from foam_cases.reference import Reference, Sampler, Scores
from tensors.errors import InputError, choose

FINE = ":fine"  # after a case: its duct with twice the cells each way, and no reference
NAMES = (*DUCTS, *(f"{name}:samples" for name in dns.TEST_DUCTS))


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    duct: Duct
    reference: Reference | None = None

    @cached_property
    def sample(self) -> Sampler:
        """Maps a flow to its velocity at the reference's points."""
        assert self.reference is not None
        return Sampler(self.duct, self.reference.points)

    def score(self, flow: Flow) -> Scores:
        """All four scores, or `re_tau` alone where there is no reference."""
        scores = self.reference.scores(self.sample(flow)) if self.reference else {}
        return {**scores, "re_tau": flow.re_tau}


def resolve(name: str, own: Mapping[str, OwnDuct] | None = None) -> tuple[str, Duct]:
    """The proper spelling of a case, and its duct. `AR_2.5_Reb_40000` is any duct, with no reference."""
    own = own or {}
    if name.lower().endswith(FINE):
        name, duct = resolve(name[: -len(FINE)], own)
        return name + FINE, duct.refined(2)
    if free := re.fullmatch(r"AR_(\d+\.?\d*)_Reb_(\d+\.?\d*(?:e\+?\d+)?)", name, re.IGNORECASE):
        duct = Duct.automatic(float(free[1]), float(free[2]))
        return f"AR_{duct.aspect:.10g}_Reb_{duct.re_b:.10g}", duct
    if name.lower().endswith(":samples") and (duct_name := resolve(name[:-8])[0]) not in dns.TEST_DUCTS:
        raise InputError(f"{duct_name} has no samples: they exist for {', '.join(dns.TEST_DUCTS)}")
    try:
        name = choose("case", name, (*own, *NAMES))
    except InputError as error:
        raise InputError(f"{error} (any other duct is written like AR_2.5_Reb_40000, or has a [ducts.NAME])") from None
    return name, own[name].duct if name in own else DUCTS[duct_of(name)]


def duct_of(name: str) -> str:
    """What a case counts as in `trained_on`."""
    return name.partition(":")[0]


def load_case(name: str, refine: float = 1, own: Mapping[str, OwnDuct] | None = None) -> Case:
    """A named case, or one of the user's `own`, with both cell counts times `refine`."""
    name, duct = resolve(name, own)
    if name.endswith(FINE):
        return Case(name, resolve(name.removesuffix(FINE), own)[1].refined(refine).refined(2))
    if own and name in own:
        return Case(name, duct.refined(refine), reference(own[name]))
    if name not in NAMES:
        return Case(name, duct.refined(refine))
    return Case(name, duct.refined(refine), dns.full(name) if name in DUCTS else dns.samples(duct_of(name)))
