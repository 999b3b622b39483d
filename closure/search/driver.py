"""The one loop between a searcher, a problem and an executor.

Results are told in the order proposed, and each proposal is made when exactly `horizon` results have been told.
So the journal depends on the seed and the settings alone, and resuming is replaying it.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from closure.search.chromosome import Chromosome, Formulas
from closure.search.journal import Appender, Record, read_journal, read_lines
from tensors.expression import show, size

PATIENCE = 1.0  # seconds


class Parent(NamedTuple):
    chromosome: Chromosome
    fitness: float


class Proposal(NamedTuple):
    chromosome: Chromosome
    key: str  # the same for the same function
    tune: bool  # whether the problem may tune its constants
    parent: Parent | None = None  # from whose formulas the tuning may start
    sample: tuple[float, ...] = ()  # the weights of the smooth trees that the chromosome spells out


class Searcher(Protocol):
    def horizon(self, number: int) -> int:
        """How many results proposal `number` builds on. It never decreases, nor exceeds `number`."""

    def propose(self, number: int) -> Proposal | None:
        """A new candidate, or None if there are no more."""

    def recall(self, record: Record) -> None:
        """In place of `propose`, for a candidate that is already in the journal."""

    def tell(self, record: Record) -> None: ...


# A pure, picklable function. It returns the chromosome, perhaps tuned, and a record: the candidate `described`, with
# its `status`, `fitness`, `scores` and `solves`.
Problem = Callable[[Proposal], tuple[Chromosome, Record]]


@dataclass(frozen=True)
class Budget:
    """Generation 0 is the `first` solves, and a later one is the next `each`, all times the number of `cases`."""

    first: int
    each: int
    generations: int
    cases: int = 1

    @property
    def total(self) -> int:
        return (self.first + self.each * self.generations) * self.cases

    def charge(self, record: Record) -> int:
        """A candidate that fails on its first case is charged for them all."""
        return max(record["solves"], self.cases)

    def generation(self, spent: int) -> int:
        return max(0, math.ceil((spent / self.cases - self.first) / self.each))


def described(formulas: Formulas) -> Record:
    return {
        "candidate": {slot: show(e) for slot, e in formulas.items()},
        "size": sum(map(size, formulas.values())),
    }


def assess(problem: Problem, proposal: Proposal) -> Record:
    """A worker's whole task."""
    started = time.perf_counter()
    chromosome, result = problem(proposal)
    seconds = round(time.perf_counter() - started, 5)
    return result | {"genes": chromosome.text(), "key": proposal.key, "seconds": seconds}


def drive(searcher: Searcher, problem: Problem, executor: Executor, journal: Path, budget: Budget) -> Iterator[Record]:
    """Yield every record of the campaign: those in `journal`, then new ones once they are written there.

    Results that wait behind a slow one are kept in `ahead.jsonl` meanwhile, so that a kill does not cost them.
    """
    pending: deque[Record | Future[Record]] = deque()
    told = spent = 0
    recorded, waiting = read_journal(journal), journal.with_name("ahead.jsonl")
    ahead = {line.get("key"): line for line in read_lines(waiting)}

    def start(proposal: Proposal) -> Record | Future[Record]:
        return ahead.get(proposal.key) or executor.submit(assess, problem, proposal)

    def finish(head: Record | Future[Record]) -> Record:
        while isinstance(head, Future):
            with suppress(TimeoutError):
                return head.result(PATIENCE)
            with Appender(waiting) as shelf:
                for i, task in enumerate(list(pending)):
                    if isinstance(task, Future) and task.done() and not task.exception():
                        pending[i] = result = task.result()
                        shelf.append(result)
        return head

    with Appender(journal) as appender:
        while True:
            while searcher.horizon(number := told + len(pending)) <= told:
                if old := next(recorded, None):
                    searcher.recall(old)
                    pending.append(old)
                elif spent + len(pending) * budget.cases < budget.total and (new := searcher.propose(number)):
                    pending.append(start(new))
                else:
                    break
            replayed = bool(pending) and isinstance(pending[0], dict) and "id" in pending[0]
            if not pending or (spent >= budget.total and not replayed):
                break
            record = finish(pending.popleft())
            spent += budget.charge(record)
            if not replayed:
                record = {"id": told, "generation": budget.generation(spent), **record, "time": round(time.time(), 3)}
                appender.append(record)
            searcher.tell(record)
            told += 1
            yield record
    for surplus in pending:
        if isinstance(surplus, Future):
            surplus.cancel()
    waiting.unlink(missing_ok=True)
