"""What is worth remembering of a journal, gathered in one pass and little memory."""

import math
from bisect import insort
from collections import Counter
from collections.abc import Iterable

from closure.search.journal import Record

LEADERS = 8


class Tally:
    """Only candidates that break no guard and have no handicap count as leaders or stand on the front."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.statuses: Counter[str] = Counter()
        self.solves = self.generation = 0
        self.seconds = 0.0  # in the workers
        self.leaders: list[Record] = []
        self.milestones: list[tuple[int, Record]] = []  # the solves so far, at each new best fitness
        self._by_size: dict[int, Record] = {}
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        self.statuses[record["status"]] += 1
        self.solves += record["solves"]
        self.seconds += record.get("seconds", 0)
        self.generation = record["generation"]
        if (fitness := record["fitness"]) is None:
            return
        if fitness < self.best:
            self.milestones.append((self.solves, record))
        if record.get("broken") or "handicap" in record:
            return
        if len(self.leaders) < LEADERS or fitness < self.leaders[-1]["fitness"]:
            insort(self.leaders, record, key=lambda leader: leader["fitness"])
            del self.leaders[LEADERS:]
        if fitness < self._by_size.setdefault(record["size"], record)["fitness"]:
            self._by_size[record["size"]] = record

    @property
    def best(self) -> float:
        return self.milestones[-1][1]["fitness"] if self.milestones else math.inf

    @property
    def front(self) -> list[Record]:
        return pareto(self._by_size.values())


def pareto(records: Iterable[Record]) -> list[Record]:
    """Those that no smaller or equal formula beats, smallest first."""
    front: list[Record] = []
    for record in sorted(records, key=lambda record: (record["size"], record["fitness"])):
        if not front or record["fitness"] < front[-1]["fitness"]:
            front.append(record)
    return front
