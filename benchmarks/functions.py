"""CPU time and peak memory of the quick public functions, once loaded. A slow one costs what its command does."""

import tempfile
import tracemalloc
from itertools import count
from pathlib import Path

from common import RUNS, row, source_campaign, timed

import closure
from closure import Closure

SHORT = Closure.load("qcr2000")
LONG = Closure.parse({f"T{n}": " + ".join(f"{0.001 * i / n}*Rey*Rt^{i}" for i in range(1, 40)) for n in range(1, 11)})
BRIEF, FULL = RUNS / "source-paper-2", RUNS / "source-paper-0"  # of 110 and 2,100 candidates
source_campaign("paper", seed=2, generations=1)
source_campaign("paper")

with tempfile.TemporaryDirectory() as scratch:
    new = (Path(scratch) / str(number) for number in count())
    cases = {"small": (SHORT, "AR_1_Ret_180", BRIEF), "large": (LONG, "AR_10_Ret_180", FULL)}
    calls = {
        "Closure.parse": lambda c, case, run: Closure.parse(**c.text()),
        "Closure.save, load": lambda c, case, run: c.save(path := next(new)) or Closure.load(path),
        "evaluate": lambda c, case, run: closure.evaluate(c, case=case, workers=1),
        "flow_figure": lambda c, case, run: closure.flow_figure(SHORT, case),
        "export_formula": lambda c, case, run: closure.export_formula(c, "c"),
        "export_case": lambda c, case, run: closure.export_case(c, case, next(new)),
        "Summary.load": lambda c, case, run: closure.Summary.load(run).front,
        "status": lambda c, case, run: closure.status(run),
        "write_report": lambda c, case, run: closure.write_report(run),
    }
    row("Function", f"Small ({SHORT.size} nodes), ms", "MB", f"Large ({LONG.size} nodes), ms", "MB")
    for name, call in calls.items():
        cells = []
        for arguments in cases.values():
            seconds, _ = timed(call, *arguments, repeats=3)
            tracemalloc.start()
            call(*arguments)
            cells += [1e3 * seconds, tracemalloc.get_traced_memory()[1] / 1e6]
            tracemalloc.stop()
        row(f"`{name}`", *cells)
