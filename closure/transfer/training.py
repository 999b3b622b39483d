"""From campaigns to a language model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from closure.folders import stored
from closure.progress import progress
from closure.settings import Settings
from closure.transfer.archive import Archive, read_archive
from foam_cases import builtin
from foam_cases.stress import features
from lm.card import SIZES, Card, Size
from lm.tokens import active
from tensors.errors import InputError, choose
from tensors.features import FEATURES

ARCHIVED = 200
FAVOURED = 30  # the candidate of this rank is shown a quarter as often as its run's best


def cloud(run: Settings, columns: tuple[str, ...]) -> np.ndarray:
    """The features in the cells of the SST solutions, as (points, columns). No reference data enters."""
    if not columns:
        return np.empty((1, 0))
    flows = (builtin.sst(run.duct(case).refined(run.refine)) for case in run.cases)
    return np.concatenate([features(flow, columns).T for flow in flows])


@dataclass(frozen=True)
class Trained:
    """`accuracy` is the share of the held-out candidates' tokens that the model predicts."""

    model: Path
    examples: int
    steps: int
    accuracy: float
    trained_on: Sequence[str]
    command: str = "discover"

    def __str__(self) -> str:
        return (
            f"Learned from {self.examples} candidates of {', '.join(self.trained_on)} in {self.steps} steps; "
            f"held-out accuracy {self.accuracy:.0%}.\n"
            f"Use it with: closure {self.command} --method igep --model {self.model}"
        )


def train(
    runs: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    archive: str | Path | None = None,
    size: str = "small",
    encoder: bool = True,
    steps: int | None = None,
    seed: int = 0,
) -> Trained:
    """Train a model for IGEP on the run folders `runs`, in at most `steps` steps, and write it to `out`.

    Every run counts equally, and within a run the better candidates count more. `archive` names a file for the
    best of them, which CGEP accepts in place of the runs.
    """
    folders = list(dict.fromkeys(Path(run).resolve() for run in ([runs] if isinstance(runs, str | Path) else runs)))
    from closure.tables import experience

    tables = any((folder / experience.EXPERIENCE).exists() for folder in folders)
    read = experience.load if tables else read_archive
    dimensions = training_size(size, steps, seed, Path(out), Path(archive) if archive else None, read)
    if tables:
        from closure.tables.training import train_on_runs

        return train_on_runs(folders, Path(out), archive, dimensions, seed)
    campaigns = [_settings(folder) for folder in folders]
    sources = [read_archive(folder) for folder in folders]
    merged = Archive.merged(sources)
    columns = tuple(name for name in FEATURES if encoder and any(name in run.features for run in campaigns))

    from lm import training

    corpus = {}
    for source, run in zip(sources, campaigns):
        points = cloud(run, columns)
        weights = (1 + np.arange(len(source.candidates)) / FAVOURED) ** -2
        for genes, weight in zip(map(active, source.genes()), weights / weights.sum()):
            corpus[repr(genes), run.cases] = training.Example(genes, points, weight)
    trained = fit_model(list(corpus.values()), dimensions, columns, merged.trained_on, seed, Path(out))
    if archive:
        Archive(merged.candidates[:ARCHIVED], merged.trained_on).save(Path(archive))
    return trained


def training_size(
    size: str, steps: int | None, seed: int, model: Path, archive: Path | None, read: Callable[[Path], Any]
) -> Size:
    """The size of that name, once the other options are found sound. `read` reads an archive."""
    dimensions = SIZES[choose("size", size, SIZES)]
    if not 0 <= seed < 2**63 or (steps is not None and steps < 1):
        raise InputError("--seed must be from 0 to 2^63 - 1, and --steps at least 1")
    _check_outputs(model, archive, read)
    return dimensions._replace(steps=steps or dimensions.steps)


def fit_model(
    corpus: Sequence[Any], size: Size, columns: Sequence[str], trained_on: Sequence[str], seed: int, out: Path
) -> Trained:
    """Train on a corpus of `lm.training.Example`, showing progress, and write the model."""
    from lm import training

    with progress("Training", size.steps) as update:
        model, last = training.train(
            corpus,
            size,
            columns=columns,
            trained_on=trained_on,
            seed=seed,
            watch=lambda now: update(now.step, f"loss {now.loss:.3f}, held-out accuracy {now.accuracy:.0%}"),
        )
    model.save(out)
    return Trained(out, len(corpus), last.step, last.accuracy, trained_on)


def _settings(folder: Path) -> Settings:
    document = stored(folder / "settings.toml")
    return Settings.checked({key: document.get(key) for key in ("cases", "ducts", "refine", "features")})


def _check_outputs(model: Path, archive: Path | None, read_best: Callable[[Path], Any]) -> None:
    """Only a model may be replaced by a model, and an archive by an archive."""
    if archive and archive.resolve() == model.resolve():
        raise InputError("--out and --archive are the same file: name two")
    for path, read, flag in ((model, Card.read, "--out"), (archive, read_best, "--archive")):
        if path and path.exists():
            taken = InputError(f"{path} already holds something else: choose a new {flag}")
            if not path.is_file():
                raise taken
            try:
                read(path)
            except InputError:
                raise taken from None
