"""Ducts as a search problem: fitness, tuning of constants, and the choice of a winner."""
