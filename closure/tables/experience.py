"""What a search on a table leaves for later ones, and its file."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from closure.search.journal import Record
from closure.tables.data import SLOT, Data, placeholders
from closure.tables.units import Dimension
from lm.tokens import active
from tensors.expression import ARITY
from tensors.files import stored_json, write_text
from tensors.karva import Gene, expressed

VERSION = 1
EXPERIENCE = "experience.json"
NEAR = 1.15  # times the best fitness
MOST = 150  # candidates
POINTS = 200


@dataclass(frozen=True)
class Experience:
    """`candidates` are lists of genes as text, the best first. `points` are rows of the target, then the inputs."""

    names: Sequence[str]
    dimensions: Sequence[Dimension | None]
    candidates: Sequence[Sequence[str]]
    points: Sequence[Sequence[float]]

    @classmethod
    def of(cls, data: Data, dimensions: Sequence[Dimension | None], ranked: Sequence[Record]) -> Self:
        """Of the whole search, the candidates within 15% of the best, as in the paper."""
        near = (record["chromosome"] for record in ranked if record["fitness"] <= NEAR * ranked[0]["fitness"])
        sums = (active(chromosome.by_slot()).get(SLOT, []) for chromosome in islice(near, 2 * MOST))
        distinct = dict.fromkeys(tuple(map(Gene.text, genes)) for genes in sums if genes)
        return cls(data.names, dimensions, list(distinct)[:MOST], points(data).tolist())

    def genes(self, renamed: Mapping[str, str]) -> list[list[Gene]]:
        """The candidates in other variables. Genes with a variable that is not `renamed` are left out."""
        variables = set(placeholders(len(self.names)))
        return [
            translated(
                [gene for gene in map(Gene.from_text, texts) if variables & {*gene.symbols} <= {*renamed}], renamed
            )
            for texts in self.candidates
        ]


def translated(genes: Sequence[Gene], renamed: Mapping[str, str]) -> list[Gene]:
    return [Gene(g.weight, tuple(renamed.get(s, s) if isinstance(s, str) else s for s in g.symbols)) for g in genes]


def points(data: Data) -> np.ndarray:
    few = data.sample(POINTS)
    return np.vstack((few.y, few.columns)).T


def save(experiences: Sequence[Experience], path: Path) -> None:
    content = {"version": VERSION, "tables": list(map(asdict, experiences))}
    write_text(path, json.dumps(content, separators=(",", ":")) + "\n")


def load(path: Path) -> list[Experience]:
    """From a file, or the run folder that holds one."""
    path = path / EXPERIENCE if path.is_dir() else path
    complaint = f"{path} is missing or damaged: name the --out folder of `closure regress`"
    with stored_json(path, VERSION, complaint) as content:
        return [_checked(**table) for table in content["tables"]]


def _checked(names: list[str], dimensions: list[Dimension], candidates: list[list[str]], points: list) -> Experience:
    known = {*ARITY, *placeholders(len(names))}
    genes = [Gene.from_text(text) for texts in candidates for text in texts]
    words = (word for gene in genes for word in (gene.weight, *expressed(gene.symbols)))
    if len(dimensions) != len(names) or not all(w in known if isinstance(w, str) else math.isfinite(w) for w in words):
        raise ValueError
    rows = np.array(points, float).reshape(len(points), len(names) + 1).tolist()
    return Experience(list(map(str, names)), [d and tuple(map(int, d)) for d in dimensions], candidates, rows)
