"""Discover turbulence closures. Each name is imported when first used, which keeps the command line quick."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Closure": "tensors.closure",
    "InputError": "tensors.errors",
    "Stopped": "closure.stopping",
    "Summary": "closure.summary",
    "SymbolicRegressor": "closure.tables.estimator",
    "pretrain": "closure.tables.training",
    "regress": "closure.tables.regression",
    "predict": "closure.tables.regression",
    "compare": "closure.study.run",
    "analyse_landscape": "closure.landscape.analysis",
    "slurm_script": "closure.slurm",
    "status": "closure.monitor",
    "discover": "closure.campaign",
    "train": "closure.transfer.training",
    "enter_challenge": "closure.challenge",
    "evaluate": "closure.evaluation",
    "export_case": "closure.exporting",
    "export_into": "closure.exporting",
    "export_formula": "closure.exporting",
    "write_report": "closure.report.run",
    "flow_figure": "closure.report.flows",
    "fetch_data": "foam_cases.dns",
    "diagnose": "closure.doctor",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'closure' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
