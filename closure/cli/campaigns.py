"""Commands that run campaigns and read them."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import closure
from closure.cli import options as o
from closure.stopping import Stopped

app = Typer()


class Interrupted(Exception):
    """`Stopped`, in a form that typer lets through."""


def _run(function: Callable[..., Any], *args: Any, **settings: Any) -> Any:
    try:
        result = function(*args, **settings)
    except Stopped as cause:
        raise Interrupted(cause) from None
    if result is not None:
        print(result)
    return result


@app.command()
def discover(
    campaign: Annotated[Path | None, Argument(help="A TOML file of settings. Flags override it.")] = None,
    case: Annotated[
        list[str] | None, Option(help="To fit to; repeat for several. [default: AR_1_Ret_360:samples]")
    ] = None,
    validation: Annotated[list[str] | None, Option(help="A case that only chooses among the finalists.")] = None,
    method: Annotated[str | None, Option(metavar="gep|cgep|igep|smooth", help="[default: igep]")] = None,
    solver: o.Solver = None,
    preset: o.Preset = None,
    source: Annotated[list[str] | None, Option(help="A run for cgep to start from. [default: the shipped one]")] = None,
    model: Annotated[str | None, Option(help="The model for igep. [default: the shipped one]")] = None,
    proportion: Annotated[
        float | None, Option(help="Of the first population that is transferred. [default: 0.6]")
    ] = None,
    start_from: Annotated[list[str] | None, Option("--closure", help="A closure for the first population.")] = None,
    generations: o.Generations = None,
    seed: o.Seed = None,
    refine: o.Refine = None,
    in_flight: o.InFlight = None,
    workers: o.Workers = None,
    confirm: Annotated[int | None, Option(help="Finalists to try in simpleFoam, at most. [default: 5]")] = None,
    time_limit: o.TimeLimit = None,
    out: Annotated[Path | None, Option(help="The run folder. [default: one under runs/]")] = None,
) -> int:
    """Search for a closure. The same command again resumes."""
    settings = dict(locals())
    settings["closures"] = settings.pop("start_from")
    summary = _run(closure.discover, **settings)
    return int(summary is not None and summary.winner is None)
