"""Symbolic regression on tables, with the GEP engine, evaluator and language model that serve the ducts."""
