"""How often the two solvers agree, on closures that neither was tuned on. Takes about 10 minutes."""

from collections import Counter
from random import Random

import numpy as np
from common import row, source_campaign

from closure import Closure, evaluate

COUNTS = {"AR_1_Ret_180": 48, "AR_3_Ret_180": 15, "AR_5_Ret_180": 3}
rng = Random(2027)


def near_the_good_ones():
    def coefficient(centre, spread):
        terms = (f"{rng.gauss(0, spread):.3f}*{name}" for name in rng.sample(["I1", "Rey", "Rnu", "Rt", "Rw", "Rl"], 2))
        return " + ".join([f"{rng.gauss(centre, spread):.3f}", *terms])

    return Closure.parse({"T1": coefficient(0, 0.15), "T2": coefficient(-1.7, 0.6), "T3": coefficient(0, 0.3)})


journals = {preset: source_campaign(preset, seed=1, generations=n) for preset, n in (("paper", 200), ("default", 20))}
row(
    "Case",
    "Closures",
    "Both converge",
    "Both fail",
    "Only built-in",
    "Only simpleFoam",
    "Agree",
    "secondary",
    "velocity",
)
for case, count in COUNTS.items():
    closures = [line["closure"] for journal in journals.values() for line in rng.sample(journal, count // 3)]
    closures += [near_the_good_ones() for _ in range(count // 3)]
    pairs = list(zip(*(evaluate(*closures, case=case, solver=solver) for solver in ("builtin", "openfoam"))))
    kinds = Counter((bool(ours.scores), bool(theirs.scores)) for ours, theirs in pairs)
    gaps = np.abs(
        [[a.scores[s] - b.scores[s] for s in ("secondary", "velocity")] for a, b in pairs if a.scores and b.scores]
    )
    agree = f"{(gaps < (0.01, 0.001)).all(axis=1).sum()} of {len(gaps) + kinds[False, True]}"
    counts = (kinds[key] for key in ((True, True), (False, False), (True, False), (False, True)))
    row(case, count, *counts, agree, *(f"median {np.median(gap):.5f}, worst {gap.max():.5f}" for gap in gaps.T))
