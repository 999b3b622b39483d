"""Where a campaign's first population comes from."""

from pathlib import Path

from closure.search.chromosome import Chromosome
from closure.settings import Settings
from foam_cases.cases import duct_of


class Start:
    """`inputs` has a digest of each file drawn on, and `trained_on` every case behind the campaign."""

    def __init__(self, settings: Settings) -> None:
        self.inputs: dict[str, str] = {}
        self.trained_on = sorted({duct_of(case) for case in (*settings.cases, *settings.validation)})

    def chromosomes(self, file: Path) -> list[Chromosome]:
        return []
