"""The checks that a closure must pass to ship as `best`. None reads reference data. Takes about 10 minutes.

python benchmarks/best.py [CLOSURE]        and        python benchmarks/tutorials.py CLOSURE
"""

import sys

from common import row

from foam_cases import builtin, openfoam
from foam_cases.duct import DUCTS, Duct
from foam_cases.reference import Sampler, lengths
from tensors.closure import Closure

closure = Closure.load(sys.argv[1] if sys.argv[1:] else "best")


def moved(closure, duct):
    """By --refine 2, in the measure of `velocity`."""
    coarse, fine = (Sampler(d, duct.centres)(builtin.solve(closure, d).flow) for d in (duct, duct.refined(2)))
    return float(lengths(fine - coarse).sum() / lengths(coarse).sum())


for name in ("AR_1_Ret_180", "AR_3_Ret_180"):
    row(f"--refine 2 on {name}, the closure and SST", moved(closure, DUCTS[name]), moved(Closure(), DUCTS[name]))
fast = Duct.automatic(1, 125_000)
row(
    "Friction over SST's at Re_b 125,000",
    f"{builtin.solve(closure, fast).flow.pressure_gradient / builtin.sst(fast).pressure_gradient:.4f}",
)
for name, duct in DUCTS.items():
    ours = builtin.solve(closure, duct)
    row(name, f"built-in {ours.status} in {ours.iterations}")
for name, duct in DUCTS.items():
    theirs = openfoam.solve(closure, duct)
    row(name, f"simpleFoam {theirs.status} in {theirs.iterations}")
