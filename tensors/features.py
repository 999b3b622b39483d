"""The scalars that a coefficient may depend on. All are dimensionless and frame invariant."""

from tensors.basis import INVARIANTS
from tensors.expression import parse

SCALARS = ("k", "omega", "nut", "d", "nu")  # d is the wall distance

_RATIOS = {
    "Rey": "min(sqrt(k)*d/(50*nu), 2)",
    "Rnu": "nut/(nut + nu)",
    "Rlim": "nut*omega/k",
    "Rt": "min(k/(20*nu*omega), 1)",
    "Rw": "min(omega*sqr(d)/(omega*sqr(d) + 100*nu), 0.85)",
    "Rl": "sqrt(k)/(sqrt(k) + 0.25*omega*d)",
    "Rs": "min(nut*omega/k*sqrt(2*I1)/0.31, 1.2)",
}
RATIOS = {name: parse(text, (*SCALARS, *INVARIANTS)) for name, text in _RATIOS.items()}
FEATURES = (*INVARIANTS, *RATIOS)
