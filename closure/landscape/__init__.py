"""Fitness landscape analysis: walks through a neighbourhood, and what their fitness series show."""
