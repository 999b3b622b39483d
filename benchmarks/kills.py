"""SIGKILL at random moments, until 24 have landed: do campaigns and studies still end as if never interrupted?"""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from random import Random

import common  # noqa: F401

from closure.search.journal import read_journal

STUDY = """
cases = "AR_1_Ret_180"
methods = ["gep", "cgep"]
trials = 3
generations = 10
source = {generations = 20}
"""
rng = Random(0)


def attempt(arguments, ranks, patience=None):
    """Whether the job had to be killed."""
    launcher = [str(Path(sys.executable).with_name("mpiexec")), "-n", str(ranks)] * (ranks > 1)
    command = [*launcher, sys.executable, "-m", "closure", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True) as job:
        with suppress(subprocess.TimeoutExpired):
            log = job.communicate(timeout=patience)[1]
            assert job.returncode == 0, log
            return False
        os.kill(job.pid, signal.SIGKILL)
        job.communicate()
        return True


def outcome(folder):
    journals = [
        [line | {"seconds": 0, "time": 0} for line in read_journal(path)]
        for path in sorted(folder.rglob("journal.jsonl"))
    ]
    return journals, [path.read_text() for name in ("best.toml", "results.csv") for path in sorted(folder.rglob(name))]


with tempfile.TemporaryDirectory() as temporary:
    root = Path(temporary)
    (root / "study.toml").write_text(STUDY)
    for name, arguments in {
        "discover": ["discover", "--case", "AR_1_Ret_180", "--generations", 8, "--confirm", 0],
        "compare": ["compare", root / "study.toml"],
    }.items():
        attempt([*arguments, "--out", root / name], 1)
        kills = runs = same = 0
        while kills < 12:
            folder, runs = root / f"{name}-{runs}", runs + 1
            while attempt([*arguments, "--out", folder], 1 + kills % 3, rng.uniform(0.3, 4) if kills < 12 else None):
                kills += 1
            same += outcome(folder) == outcome(root / name)
        print(f"{name}: {kills} kills, locally and on 2 and 3 ranks; {same} of {runs} runs ended the same", flush=True)
