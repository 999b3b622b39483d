"""Chromosomes, and the space that they are drawn from."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from random import Random
from typing import NamedTuple, Self

import numpy as np

from tensors.evaluator import Program
from tensors.expression import Expr
from tensors.karva import Gene, Symbol, expressed, head_needed

Formulas = dict[str, Expr]
_term = lru_cache(4096)(Gene.term)


class Chromosome(NamedTuple):
    """Equally many genes for each slot, in order. A slot's formula is the sum of its genes."""

    slots: tuple[str, ...]
    genes: tuple[Gene, ...]

    def by_slot(self) -> dict[str, tuple[Gene, ...]]:
        count = len(self.genes) // len(self.slots)
        return {slot: self.genes[i * count : (i + 1) * count] for i, slot in enumerate(self.slots)}

    def formulas(self) -> Formulas:
        """Slots whose genes are all silent are left out."""
        formulas: Formulas = {}
        count = len(self.genes) // len(self.slots)
        for i, term in enumerate(map(_term, self.genes)):
            if term != 0:
                slot = self.slots[i // count]
                formulas[slot] = ("+", formulas[slot], term) if slot in formulas else term
        return formulas

    def constants(self) -> list[float]:
        """What tuning may change: the weights, then the expressed constants of each gene."""
        inner = [s for gene in self.genes for s in expressed(gene.symbols) if isinstance(s, float)]
        return [gene.weight for gene in self.genes] + inner

    def with_constants(self, values: Iterable[float]) -> Self:
        stream = map(float, values)
        weights = [next(stream) for _ in self.genes]
        genes = []
        for weight, (_, symbols) in zip(weights, self.genes):
            used = tuple(next(stream) if isinstance(s, float) else s for s in expressed(symbols))
            genes.append(Gene(weight, used + symbols[len(used) :]))
        return self._replace(genes=tuple(genes))

    def text(self) -> dict[str, list[str]]:
        return {slot: [gene.text() for gene in genes] for slot, genes in self.by_slot().items()}

    @classmethod
    def from_text(cls, text: Mapping[str, Sequence[str]]) -> Self:
        return cls(tuple(text), tuple(Gene.from_text(gene) for genes in text.values() for gene in genes))


@dataclass(frozen=True)
class Space:
    """The shape of a chromosome, and its symbols. Random constants lie within +-`constants`.

    Where `weight` is not zero, random genes have weights of that typical size; otherwise they weigh 1.
    """

    slots: tuple[str, ...]
    genes: int
    head: int
    functions: tuple[str, ...]
    variables: tuple[str, ...]
    constants: float
    weight: float = 0.0

    def symbol(self, position: int, rng: Random) -> Symbol:
        if position < self.head and rng.random() < 0.5:
            return rng.choice(self.functions)
        if rng.random() < 0.35:
            return round(rng.uniform(-self.constants, self.constants), 3)
        return rng.choice(self.variables)

    def gene(self, rng: Random) -> Gene:
        weight = round(rng.gauss(0, self.weight), 3) if self.weight else 1.0
        return self.completed(Gene(weight, ()), rng)

    def completed(self, gene: Gene, rng: Random) -> Gene:
        """`gene` at full length, with random symbols where it had none."""
        more = (self.symbol(position, rng) for position in range(len(gene.symbols), 2 * self.head + 1))
        return Gene(gene.weight, (*gene.symbols, *more))

    def random(self, rng: Random) -> Chromosome:
        return Chromosome(self.slots, tuple(self.gene(rng) for _ in range(len(self.slots) * self.genes)))

    def holds(self, gene: Gene) -> bool:
        used = expressed(gene.symbols)
        known = all(isinstance(s, float) or s in self.functions or s in self.variables for s in used)
        return known and head_needed(used) <= self.head

    def adopt(self, genes: Mapping[str, Sequence[Gene]], rng: Random) -> Chromosome | None:
        """The same formulas as a chromosome of this space, or None if they do not fit."""
        active = {slot: [gene for gene in group if gene.term() != 0] for slot, group in genes.items()}
        for slot, group in active.items():
            if len(group) > self.genes * (slot in self.slots) or not all(map(self.holds, group)):
                return None
        silent = Gene(0.0, ()) if self.weight else Gene(1.0, (0.0,))
        chosen = [gene for slot in self.slots for gene in [*active.get(slot, []), *[silent] * self.genes][: self.genes]]
        cut = (Gene(weight, symbols and expressed(symbols)) for weight, symbols in chosen)
        return Chromosome(self.slots, tuple(self.completed(gene, rng) for gene in cut))

    def fingerprint(self, formulas: Formulas) -> str:
        """A key shared by formulas that are the same function, however they are written."""
        function = Program(self.variables).function([formulas.get(slot, 0.0) for slot in self.slots])
        values = function(_probes(len(self.variables)))
        rounded = np.arcsinh(values + 0.7390851).astype(np.float32)  # the offset swallows what cancelling leaves
        return hashlib.blake2b(rounded.tobytes(), digest_size=8).hexdigest()


@cache
def _probes(variables: int) -> np.ndarray:
    rng = Random(0)
    return np.array([[rng.gauss(0, 1) * 2 ** (i % 8 - 5) for i in range(32)] for _ in range(variables)])
