"""How simpleFoam iterates. No setting here changes the equations or their discretisation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from foam_cases.duct import Duct


@dataclass(frozen=True)
class Settings:
    """`relaxation` has the factors of p, U, k and omega. `consistent` selects SIMPLEC.

    `iterations` is the budget on a mesh 47 cells wide; see `budget`.
    """

    consistent: bool
    relaxation: Mapping[str, float] = field(hash=False)
    pressure_solver: Mapping[str, Any] = field(hash=False)
    transport_solver: Mapping[str, Any] = field(hash=False)
    iterations: int
    fallback: "Settings | None" = None

    def budget(self, duct: Duct) -> int:
        """Relaxation spreads a change by a few cells an iteration, so wider meshes need more of them."""
        return round(self.iterations * max(1, duct.nz / 47) ** 1.5)


BENCHMARK = Settings(
    consistent=False,
    relaxation={"p": 0.3, "U": 0.9, "k": 0.8, "omega": 0.8},
    pressure_solver={"solver": "GAMG", "smoother": "GaussSeidel", "relTol": 0.1},
    transport_solver={"solver": "PBiCGStab", "preconditioner": "DILU", "relTol": 0.01},
    iterations=4000,
)

TUNED = Settings(
    consistent=True,
    relaxation={"p": 1, "U": 0.97, "k": 0.97, "omega": 0.97},
    pressure_solver={"solver": "PCG", "preconditioner": "DIC", "relTol": 0.1},
    transport_solver={"solver": "PBiCGStab", "preconditioner": "DILU", "relTol": 0.1},
    iterations=1500,
)
