"""How a generation of proposals is scored on a table: as they stand, or as terms of a linear model."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np

from closure.search.chromosome import Chromosome
from closure.search.driver import Proposal
from closure.search.journal import Record
from closure.tables.constants import fit
from closure.tables.data import SLOT, Data
from closure.tables.linear import EXACT, left_out_error, select, standardise
from closure.tables.ranges import bounds, column_ranges
from closure.tables.settings import TableSettings
from tensors.evaluator import Program
from tensors.expression import Expr
from tensors.karva import Gene, Symbols, decode, encode, expressed

CACHED = 1 << 22  # values of terms
REFIT_ROWS = 50_000
REFIT_STEPS = 20
REACH = 1000  # the standard deviations that an exponential term may span, well beyond the columns' ranges
RIVALS = 100
JOINT = 3  # the nodes that join a term to a sum: + weight *
FAILED: Record = {"fitness": None}
_expressed = lru_cache(4096)(expressed)


class Plain:
    """The paper's fitness: the mean absolute error of the sum of the genes, with nothing fitted."""

    def __init__(self, data: Data, settings: TableSettings) -> None:
        self.data = data.sample(settings.rows)

    def __call__(self, proposals: Sequence[Proposal]) -> list[Record]:
        formulas = [proposal.key for proposal in proposals]
        return [
            {"fitness": error, "size": 0, "chromosome": proposal.chromosome}
            for proposal, error in zip(proposals, self.data.errors(formulas).tolist())
        ]

    def formula(self, record: Record) -> Expr:
        return record["chromosome"].formulas().get(SLOT, 0.0)

    def finish(self, ranked: Sequence[Record]) -> list[Expr]:
        """The best formula, then rivals for the front."""
        genes = (gene.term() for record in ranked[:RIVALS] for gene in record["chromosome"].genes)
        return list(dict.fromkeys([*map(self.formula, ranked[:: 1 + len(ranked) // RIVALS]), *genes]))


class Scaled:
    """A child's genes and its mother's are terms of one linear model. Those worth their size stay, and are tuned.

    The fitness is the leave-one-out error, times exp(parsimony size / 2 rows) as in an information criterion.
    """

    def __init__(self, data: Data, settings: TableSettings) -> None:
        self.whole, self.data, self.settings = data, data.sample(settings.rows), settings
        self.ranges, self.price = column_ranges(data), settings.parsimony / len(self.data.y)
        self.far = column_ranges(data, 0.5)
        self.target = standardise(self.data.y[None], self.data.weights)[0][0]
        self.values: dict[Symbols, np.ndarray | None] = {}  # None for a term that may blow up
        self.shapes: dict[frozenset[Symbols], float] = {}  # the best fitness, whatever the constants

    def __call__(self, proposals: Sequence[Proposal]) -> list[Record]:
        if len(self.values) * len(self.target) > CACHED:
            self.values.clear()
        pairs = [(_terms(p.parent.chromosome) if p.parent else [], _terms(p.chromosome)) for p in proposals]
        self._evaluate(term for old, new in pairs for term in old + new)
        return [self._score(proposal, *pair) for proposal, pair in zip(proposals, pairs)]

    def _evaluate(self, terms: Iterable[Symbols]) -> None:
        new = {term: decode(term) for term in dict.fromkeys(terms) if term not in self.values}
        safe = {term: expr for term, expr in new.items() if bounds(expr, self.ranges)}
        rows = Program(self.data.variables).function(list(safe.values()))(self.data.columns)
        scaled, _, deviations = standardise(rows, self.data.weights)
        self.values |= dict.fromkeys(new)
        for (term, expr), row, deviation in zip(safe.items(), scaled, deviations.tolist()):
            reach = bounds(expr, self.far) if "exp" in term or "^" in term else (0, 0)
            if reach and reach[1] - reach[0] <= REACH * deviation:
                self.values[term] = row

    def _rows(self, terms: Sequence[Symbols]) -> np.ndarray:
        return np.array([*map(self.values.get, terms), self.target])

    def _select(self, terms: Iterable[Symbols], max_size: int) -> list[Symbols]:
        terms = [term for term in dict.fromkeys(terms) if self.values[term] is not None]
        rows, sizes = self._rows(terms), np.array([len(term) + JOINT for term in terms], np.int64)
        most = min(self.settings.genes, len(self.target) // 2)
        return [terms[k] for k in select(rows @ rows.T, sizes, max_size - 1, most, self.price)]

    def _fitness(self, terms: Sequence[Symbols]) -> float:
        if any(self.values[term] is None for term in terms):
            return math.inf
        error = max(left_out_error(self._rows(terms), self.data.weights), math.sqrt(EXACT))
        return error * math.exp(min(self.price * _size(terms) / 2, 100))

    def _tuned(self, terms: list[Symbols], steps: int) -> tuple[float, list[Symbols]]:
        self._evaluate(tuned := fit(terms, self.data, steps).terms)
        return self._fitness(tuned), tuned

    def _pruned(self, terms: list[Symbols]) -> list[Symbols]:
        """Without the terms that only made up for the others' constants, and without idle subtrees."""
        self._evaluate(terms)
        best, steps = (self._fitness(terms), terms), 3 * self.settings.tuning
        for k in reversed(range(len(terms))):
            before, term, after = best[1][:k], best[1][k], best[1][k + 1 :]
            self._evaluate(shorter := list(map(encode, self._shortened(decode(term)))))
            trials = [(self._fitness(trial := [*before, other, *after]), trial) for other in shorter]
            best = min(best, self._tuned(before + after, steps), *trials, key=itemgetter(0))
        return best[1]

    def _shortened(self, expr: Expr) -> Iterator[Expr]:
        """With one operator replaced by an operand, or by a number."""
        if isinstance(expr, tuple):
            yield from (*expr[1:], sum(bounds(expr, self.ranges) or (0, 0)) / 2)
            for i in range(1, len(expr)):
                yield from ((*expr[:i], other, *expr[i + 1 :]) for other in self._shortened(expr[i]))

    def _score(self, proposal: Proposal, old: list[Symbols], new: list[Symbols]) -> Record:
        terms = self._select(old + new, self.settings.max_size)
        if proposal.parent and terms == old:
            return FAILED
        fitness = self._fitness(terms)
        if self.settings.tuning and proposal.parent and fitness < 1.01 * proposal.parent.fitness:
            fitness, terms = min((fitness, terms), self._tuned(terms, self.settings.tuning), key=itemgetter(0))
        shape = frozenset(tuple(s if isinstance(s, str) else 0.0 for s in term) for term in terms)
        if fitness > 0.998 * self.shapes.get(shape, math.inf):  # copies would crowd out the rest
            return FAILED
        self.shapes[shape] = fitness
        spare = proposal.chromosome.genes
        genes = [Gene(1.0, term + gene.symbols[len(term) :]) for term, gene in zip(terms, spare)]
        genes += [Gene(0.0, gene.symbols) for gene in spare[len(terms) :]]
        return {"fitness": fitness, "size": _size(terms), "chromosome": Chromosome((SLOT,), tuple(genes))}

    def formula(self, record: Record) -> Expr:
        return fit(_terms(record["chromosome"]), self.data, 0).formula()

    def finish(self, ranked: Sequence[Record]) -> list[Expr]:
        """The best formula, refitted to the absolute error on more rows; then rivals for the front."""
        best = self._pruned(_terms(ranked[0]["chromosome"]))
        rivals = {record["size"]: _terms(record["chromosome"]) for record in reversed(ranked)}
        self._evaluate(pool := [*best, *((name,) for name in self.data.variables[:100])])
        pruned = {tuple(self._select(pool, limit)) for limit in range(1, _size(best), JOINT)}
        smaller = [*sorted(pruned, key=repr), *(terms for nodes, terms in rivals.items() if nodes < _size(best))]
        data = self.whole.sample(max(REFIT_ROWS, self.settings.rows))
        winner = fit(best, data, REFIT_STEPS, inner=bool(self.settings.tuning), absolute=True)
        self._evaluate(winner.terms)
        if self._fitness(winner.terms) == math.inf:
            winner = fit(best, data, REFIT_STEPS, inner=False, absolute=True)
        return [
            winner.formula(),
            *(fit(terms, self.data, 2, inner=False, absolute=True).formula() for terms in smaller),
        ]


def _terms(chromosome: Chromosome) -> list[Symbols]:
    return [_expressed(symbols) for weight, symbols in chromosome.genes if weight]


def _size(terms: Sequence[Symbols]) -> int:
    return 1 + sum(len(term) + JOINT for term in terms)
