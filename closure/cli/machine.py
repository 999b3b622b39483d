"""Commands that prepare a machine."""

from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument, Option, Typer

import closure

app = Typer()


@app.command()
def data(
    folder: Annotated[Path | None, Argument(help="[default: CLOSURE_DATA, or the cache]")] = None,
    case: Annotated[list[str] | None, Option(help="Only this duct; repeat for several.")] = None,
) -> None:
    """Fill a folder with the DNS, for use as CLOSURE_DATA where there is no internet."""
    print(f"export CLOSURE_DATA={quote(str(closure.fetch_data(folder, case)))}")


@app.command()
def doctor() -> int:
    """Check the solvers, OpenFOAM, the compiler, MPI and the data."""
    found = []
    for part, ok, detail in closure.diagnose():
        print(f"{'ok' if ok else 'missing':8}{part:17}{detail}", flush=True)
        found.append(ok)
    return int(not found[0])


@app.command()
def slurm(
    command: Annotated[list[str], Argument(help="After --, a discover or compare command.")],
    ntasks: Annotated[int, Option(min=1, help="MPI ranks, of which one coordinates.")] = 32,
    time: Annotated[str, Option(help="The wall-time limit of each job.")] = "12:00:00",
    warning: Annotated[int, Option(min=1, max=65535, help="Seconds before the limit at which to stop.")] = 120,
    module: Annotated[list[str] | None, Option(help="A module to load; repeat for several.")] = None,
    setup: Annotated[list[str] | None, Option(help="A line of shell code to run first.")] = None,
    sbatch: Annotated[list[str] | None, Option(help="Another option, as in --sbatch=--partition=long.")] = None,
    scratch: Annotated[str | None, Option(help="Node-local disk. [default: $SLURM_TMPDIR or /tmp]")] = None,
    launcher: Annotated[str, Option(help="Such as 'srun --mpi=pmix' or mpiexec.")] = "srun",
) -> None:
    """Print a Slurm job script that requeues itself until the run is done."""
    lists = {"modules": module or (), "setup": setup or (), "sbatch": sbatch or ()}
    options = {"ntasks": ntasks, "time": time, "warning": warning, "scratch": scratch, "launcher": launcher}
    print(closure.slurm_script(command, **lists, **options), end="")
