"""From campaigns to a language model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from closure.folders import stored
from closure.progress import say
from closure.settings import Settings
from closure.transfer.archive import Archive, read_archive
from closure.transfer.models import Trained, fit_model, training_size
from foam_cases import builtin
from foam_cases.stress import features
from lm.tokens import active
from tensors.features import FEATURES

ARCHIVED = 200
FAVOURED = 30  # the candidate of this rank is shown a quarter as often as its run's best


def cloud(run: Settings, columns: tuple[str, ...]) -> np.ndarray:
    """The features in the cells of the SST solutions, as (points, columns). No reference data enters."""
    if not columns:
        return np.empty((1, 0))
    flows = (builtin.sst(run.duct(case).refined(run.refine)) for case in run.cases)
    return np.concatenate([features(flow, columns).T for flow in flows])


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

    say(f"Learning from {len(merged.candidates)} candidates")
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


def _settings(folder: Path) -> Settings:
    document = stored(folder / "settings.toml")
    return Settings.checked({key: document.get(key) for key in ("cases", "ducts", "refine", "features")})
