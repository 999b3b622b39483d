"""Wall time and peak memory of each command as a whole process, with warm caches, on small and large inputs."""

import os
import shlex
import subprocess
import sys
import tempfile
import time

import numpy as np
from common import row

COMMANDS = """
--help
evaluate qcr2000 --case AR_1_Ret_180
evaluate best --case AR_10_Ret_180
discover --confirm 0 --out run
status run
report run
challenge best --out submission
export best --format latex
export best --case AR_10_Ret_180 --out case
regress small.csv --target y --out formula
regress large.csv --target y
predict formula large.csv
"""

with tempfile.TemporaryDirectory() as folder:
    for name, rows in (("small", 200), ("large", 500_000)):
        x = np.random.default_rng(1).uniform(1, 3, (rows, 4))
        table = np.column_stack([x, x[:, 0] * np.sin(x[:, 1]) + x[:, 2] / x[:, 3]])
        np.savetxt(f"{folder}/{name}.csv", table, "%.5f", ",", header="a,b,c,d,y", comments="")
    for command in COMMANDS.strip().splitlines():
        started, quiet = time.perf_counter(), subprocess.DEVNULL
        job = subprocess.Popen(
            [sys.executable, "-m", "closure", *shlex.split(command)], cwd=folder, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(job.pid, 0)
        row(f"`closure {command}`", time.perf_counter() - started if status == 0 else "failed", usage.ru_maxrss // 1000)
