"""Commands that take a finished closure."""

import json
from typing import Annotated

from typer import Argument, Option, Typer

from closure.cli import options as o
from closure.progress import say

app = Typer()


@app.command()
def evaluate(
    closures: Annotated[list[str], Argument(help="Files, run folders, or sst, qcr2000 and best.")],
    case: Annotated[str, Option(help="Such as AR_1_Ret_180, AR_1_Ret_360:samples or AR_2_Reb_40000.")],
    solver: o.Solver = None,
    refine: o.Refine = None,
    workers: o.Workers = None,
    as_json: o.Json = False,
) -> None:
    """Solve closures on a case and score them."""
    from closure.evaluation import evaluations, score_table

    rows = [e.row() for e in evaluations(closures, case, solver or "builtin", 1 if refine is None else refine, workers)]
    if rows:
        print("\n".join(map(json.dumps, rows)) if as_json else score_table(rows))
    for row in rows:
        if "log" in row and not as_json:
            say(f"{row['closure']} {row['status']}: {row['log']}")
