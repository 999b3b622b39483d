"""Studies: methods compared over cases and trials, with paired seeds and equal budgets."""
