"""Flows and how to solve them: ducts, reference data, scores and the two solvers."""
