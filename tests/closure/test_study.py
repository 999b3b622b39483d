import pandas as pd
import pytest

import closure
from closure.search.journal import read_journal
from closure.study.results import Results

STUDY = """
cases = "AR_1_Ret_360:samples"
trials = 2
generations = 1
[campaign]
population = 12
refine = 0.4
robustness = []
[source]
cases = ["AR_1_Ret_360:samples", "AR_3_Ret_360:samples"]
population = 40
generations = 12
"""


def results(finals):
    rows = [
        {"case": "c", "method": method, "trial": trial, "generation": g, "found_at": 10 * g + 5, "fitness": fitness}
        for method, values in finals.items()
        for trial, final in enumerate(values)
        for g, fitness in enumerate((1.0, final))
    ]
    return {line[1]: line for line in Results(None, rows, [], []).statistics()[1:]}


def test_statistics_on_known_numbers():
    lines = results({"gep": [0.5, 0.6, 0.7, 0.8, 0.9], "igep": [0.1, 0.21, 0.32, 0.43, 0.54], "poor": [None] * 5})
    assert lines["gep"][2:5] == ["1 (1 to 1)", "0.7 (0.5 to 0.9)", "15 (3 of 5 trials)"]
    assert lines["igep"][4:] == ["15 (5 of 5 trials)", "0.062"]  # five wins of five: 2 / 2^5
    assert lines["poor"][4] == "never (0 of 5 trials)"


@pytest.mark.mpi
def test_a_study_pairs_its_trials_and_resumes_under_mpi(cli, tmp_path):
    (study := tmp_path / "study.toml").write_text(STUDY)
    closure.compare(study, out=tmp_path / "out", trials=1, workers=2)
    first = pd.read_csv(tmp_path / "out/results.csv")
    printed = cli("compare", study, "--out", tmp_path / "out", ranks=3).stdout
    frame = pd.read_csv(tmp_path / "out/results.csv")

    assert frame[frame.trial == 0].equals(first)
    assert frame.groupby(["method", "trial"]).solves.max().to_list() == [22] * 6
    start = frame[frame.generation == 0].groupby("method").fitness.median()
    assert max(start["cgep"], start["igep"]) < start["gep"]
    assert "unchanged" in printed and "Training" in printed and (tmp_path / "out/comparison.png").exists()
    gep, cgep = (
        list(read_journal(tmp_path / f"out/AR_1_Ret_360-samples/{m}-1/journal.jsonl")) for m in ("gep", "cgep")
    )
    assert gep[11]["key"] == cgep[11]["key"] and gep[0]["key"] != cgep[0]["key"]
    assert cli("status", tmp_path / "out").stdout.count("finished") == 8


def test_a_mistake_in_a_variant_is_found_before_any_work(tmp_path):
    (study := tmp_path / "study.toml").write_text(STUDY + "[variants.hot]\nmutaton = 0.5")
    with pytest.raises(closure.InputError, match="did you mean 'mutation'"):
        closure.compare(study, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
