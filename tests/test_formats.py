"""Files stored by released versions must open in every later one. The samples are never edited."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import closure
from closure.search.journal import read_journal
from closure.study.results import Results
from closure.tables import experience
from closure.tables.formula import Formula

SAMPLES = Path(__file__).parent / "data/formats/1"


def test_a_closure_keeps_its_meaning():
    (result,) = closure.evaluate(SAMPLES / "run/best.toml", case="AR_1_Ret_360:samples", refine=0.5)
    assert result.scores == pytest.approx(result.closure.scores["AR_1_Ret_360:samples"], rel=2e-3)
    assert result.closure.trained_on == ["AR_1_Ret_360"]


def test_a_run_opens_and_goes_on(tmp_path):
    run = shutil.copytree(SAMPLES / "run", tmp_path / "run")
    stored = list(read_journal(run / "journal.jsonl"))
    assert closure.Summary.load(run).winner == closure.Closure.load(run)
    assert closure.status(run)[0].state == "finished"
    closure.discover(run / "settings.toml", generations=closure.status(run)[0].budget.generations + 2, out=run)
    longer = list(read_journal(run / "journal.jsonl"))
    assert len(longer) > len(stored) and longer[: len(stored)] == stored


@pytest.mark.parametrize("start", [{"model": SAMPLES / "model.safetensors"}, {"sources": SAMPLES / "archive.jsonl"}])
def test_a_model_and_an_archive_start_a_campaign(tmp_path, start):
    closure.discover(preset="paper", population=4, generations=0, refine=0.5, confirm=0, out=tmp_path, **start)
    assert len((tmp_path / "start.jsonl").read_text().splitlines()) > 1


def test_a_study_opens():
    assert [line[1] for line in Results.load(SAMPLES / "study").statistics()[1:]] == ["gep"]
    assert len(closure.status(SAMPLES / "study")) == 1


def test_a_table_run_predicts_and_seeds_a_search():
    rows = np.array([[1.5, 1.2], [1.1, 1.9], [1.8, 1.4]])
    np.testing.assert_allclose(Formula.load(SAMPLES / "table").predict(rows), rows.prod(axis=1), rtol=1e-6)
    (stored,) = experience.load(SAMPLES / "table/experience.json")
    assert stored.candidates
