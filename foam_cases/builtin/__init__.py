"""The built-in solver: simpleFoam's equations for a duct, solved in milliseconds."""

from foam_cases.builtin.solver import prepare, solve, sst

__all__ = ["prepare", "solve", "sst"]
