"""Commands that prepare a machine."""

from pathlib import Path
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
    print(f"export CLOSURE_DATA={closure.fetch_data(folder, case)}")


@app.command()
def doctor() -> int:
    """Check the solvers, OpenFOAM, the compiler, MPI and the data."""
    found = []
    for part, ok, detail in closure.diagnose():
        print(f"{'ok' if ok else 'missing':8}{part:17}{detail}", flush=True)
        found.append(ok)
    return int(not found[0])
