"""Closures run to convergence on OpenFOAM's pitzDaily tutorial, beside stock kOmegaSST.

python benchmarks/tutorials.py CLOSURE...
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import row, timed
from foamlib import FoamCase

import closure
from foam_cases import openfoam

STOCK = "kOmegaSST"


def solve(model, folder):
    """From the tutorial's uniform start to its own residual limits, within its 2,000 iterations."""
    foam = openfoam.require()
    case = FoamCase(shutil.copytree(foam.prefix / "tutorials/incompressible/simpleFoam/pitzDaily", folder))
    case.turbulence_properties["RAS", "RASModel"] = STOCK
    case.fv_solution["cache"] = {"grad(U)": None}  # without it conda-forge's stock models are wrong
    case.control_dict.update(functions={}, writeInterval=case.control_dict["endTime"])
    if model != STOCK:
        closure.export_into(model, folder)
    foam.run("blockMesh", cwd=folder)
    seconds, result = timed(foam.run, "simpleFoam", cwd=folder, FOAM_SIGFPE="true")
    status = "diverged" if result.returncode else "converged" if "solution converged" in result.stdout else "stalled"
    velocity = case[-1]["U"].internal_field if status != "diverged" else np.nan
    return status, result.stdout.count("\nTime = "), seconds, velocity


if __name__ == "__main__":
    row("Model", "Status", "Iterations", "CPU s", "Change in U from stock, rms over rms")
    row(*["---"] * 5)
    stock = None
    for model in (STOCK, *sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            *outcome, velocity = solve(model, Path(scratch) / "case")
        stock = velocity if stock is None else stock
        row(model, *outcome, np.linalg.norm(velocity - stock) / np.linalg.norm(stock))
