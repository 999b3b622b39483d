"""The examples, and the Python in the docs, run as written."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import closure

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("page", "printed", "written"),
    [
        ("campaigns.md", "converged", "runs/quick/best.toml"),
        ("reports.md", "", "flow.png"),
        ("regression.md", "", "run"),
        pytest.param("openfoam.md", "converged", ".", marks=pytest.mark.openfoam),
    ],
)
def test_python_in_the_docs(page, printed, written, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = np.random.default_rng(0).uniform(1, 2, (50, 2))
    for code in blocks(ROOT / "docs" / page, "python"):
        exec(code, {"X": table, "y": table.prod(axis=1)})
    assert printed in capsys.readouterr().out and (tmp_path / written).exists()


@pytest.mark.dns
def test_the_example_campaign_starts_from_the_example_closure(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert (ROOT / "examples/campaign.toml").read_text() in blocks(ROOT / "docs/campaigns.md", "toml")
    file, quick = tmp_path / "examples/campaign.toml", {"generations": 0, "population": 4, "confirm": 0, "tuning": 0}
    closure.discover(file, out=tmp_path / "run", **quick)
    first = closure.status(tmp_path / "run")[0].tally.milestones[0][1]
    (typed,) = closure.evaluate(ROOT / "examples/closure.toml", case="AR_1_Ret_180")
    assert first["scores"]["AR_1_Ret_180"] == pytest.approx(typed.scores)


def test_the_main_job_beats_qcr2000(cli, tmp_path):
    printed = cli("discover", "--confirm", 0, cwd=tmp_path, env={"CLOSURE_DATA": str(tmp_path)}).stdout
    (run,) = tmp_path.glob("runs/*igep*")
    scores = {row["closure"]: row["secondary"] for row in closure.Summary.load(run).score_rows()}
    assert scores["winner"] < scores["qcr2000"]
    assert "T2 = " in printed and (run / "report.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
