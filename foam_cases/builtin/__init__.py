"""The built-in solver: simpleFoam's equations for a duct, solved in milliseconds."""

from foam_cases.builtin.solver import nearby, prepare, solve, sst

__all__ = ["nearby", "prepare", "solve", "sst"]
