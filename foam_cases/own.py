"""A user's own duct: where its data is, and in what units."""

from dataclasses import dataclass, field
from functools import lru_cache

from foam_cases.duct import DUCTS, Duct
from foam_cases.reference import Reference
from tensors.errors import InputError

STRESSES = ("uu", "uv", "uw", "vv", "vw", "ww")
QUANTITIES = ("y", "z", "u", "v", "w", *STRESSES)
FILES = ("data", "centres", "stress")


@dataclass(frozen=True)
class OwnDuct:
    """A `[ducts.NAME]` table, as `docs/own-data.md` describes it. `modified` tells caches that a file has changed."""

    aspect: float
    re_b: float
    data: str = ""
    half_height: float = 1.0
    bulk_velocity: float = 1.0
    origin: tuple[float, float] = (0.0, 0.0)
    re_tau: float | None = None
    columns: dict[str, str] = field(default_factory=dict, hash=False)
    missing: float | None = None
    centres: str = ""
    stress: str = ""
    modified: str = ""

    def __post_init__(self) -> None:
        for name in ("half_height", "bulk_velocity", "re_tau"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise InputError(f"a duct's {name} is {value:g}: give a positive number")
        Duct.automatic(self.aspect, self.re_b)

    @property
    def duct(self) -> Duct:
        """On the benchmark's mesh, if the benchmark has this very duct."""
        same = (duct for duct in DUCTS.values() if (duct.aspect, duct.re_b) == (self.aspect, self.re_b))
        return next(same, None) or Duct.automatic(self.aspect, self.re_b)


@lru_cache(8)
def reference(own: OwnDuct) -> Reference | None:
    if not own.data:
        return None
    from foam_cases import measurements, sources

    try:
        return measurements.reference(own, sources.read(own))
    except InputError as error:
        raise InputError(str(error) if own.data in str(error) else f"{own.data}: {error}") from None
