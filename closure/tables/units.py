"""Units as dimensions, and the language model's names for columns.

A dimension is the exponents of m, s, kg, K and V, as in the Feynman database. The model knows a column as the
first, second, ... of its dimension, or else as one of `ANONYMOUS`.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np

from closure.tables.data import placeholders
from tensors.errors import InputError, choose

Dimension = tuple[int, ...]
WIDEST = 8  # variables in one sample
ANONYMOUS = placeholders(WIDEST)
_BASE = ("m", "s", "kg", "K", "V")
_DERIVED = {
    "1 % - rad deg ° count": "",
    "min h hour d day yr year": "s",
    "g t": "kg",
    "degC degF °C °F": "K",
    "Hz rpm": "1/s",
    "l L": "m3",
    "N": "kg m/s2",
    "Pa bar atm psi Hg mHg": "N/m2",
    "J Wh eV cal": "N m",
    "W": "J/s",
    "A": "W/V",
    "C": "A s",
    "ohm Ω": "V/A",
    "F": "C/V",
    "T": "V s/m2",
}
_MEANINGS = {name: meaning for names, meaning in _DERIVED.items() for name in names.split()}


def dimension(unit: str) -> Dimension:
    """Of a unit such as `kg/m3`, `m s^-2` or `W/(m2 K)`. All that follows a slash is in the denominator."""
    total = np.zeros(len(_BASE), int)
    for place, part in enumerate(unit.translate(str.maketrans("²³*·()", "23    ")).split("/")):
        for factor in part.split():
            name, power = re.fullmatch(r"(.+?)(?:\^?(-?\d))?", factor).groups("1")  # type: ignore[union-attr]
            if name not in (*_BASE, *_MEANINGS) and name[0] in "nuµmcdhkMG":
                name = name[1:]
            if name not in (*_BASE, *_MEANINGS):
                raise InputError(f"unknown unit {factor!r}: write SI units, such as kg/m3, or 1 for a pure number")
            exponents = np.equal(name, _BASE) if name in _BASE else np.array(dimension(_MEANINGS[name]))
            total += exponents * int(power) * (-1 if place else 1)
    return tuple(total.tolist())


def dimensions(names: Sequence[str], units: Mapping[str, str]) -> list[Dimension | None]:
    """Of each column: from `units`, or else from a name such as `speed [m/s]`."""
    given = {choose("input column", name, names): dimension(unit) for name, unit in units.items()}
    for name in names:
        if match := re.search(r"[\[(](.+)[\])]$", name):
            with suppress(InputError):  # brackets hold other remarks too
                given.setdefault(name, dimension(match[1]))
    return list(map(given.get, names))


def tokens(columns: Sequence[Dimension | None], known: Collection[str] | None = None) -> list[str]:
    """The names of at most `WIDEST` columns. One whose name is not `known` becomes anonymous."""
    seen: Counter[Dimension] = Counter()
    names, spare = [], iter(ANONYMOUS)
    for column in columns:
        name = ""
        if column is not None:
            seen[column] += 1
            unit = "".join(f"{base}{power}" for base, power in zip(_BASE, column) if power).replace("-", "n")
            name = f"{unit or 'pure'}_{seen[column]}"
        names.append(name if name and (known is None or name in known) else next(spare))
    return names
