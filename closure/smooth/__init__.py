"""Smooth symbolic regression: a formula as a vector of real weights, searched by CMA-ES."""
