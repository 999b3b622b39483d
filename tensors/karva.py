"""Karva notation: an expression as its nodes in breadth-first order (Ferreira, Complex Systems 13, 2001).

A gene has a head of any symbols and a tail of terminals, one longer than the head. Whatever it holds, a prefix
of it spells a whole expression; the rest is not expressed.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeAlias

from tensors.expression import ARITY, Expr

Symbol: TypeAlias = str | float  # an operator, a variable or a constant
Symbols: TypeAlias = tuple[Symbol, ...]


class Gene(NamedTuple):
    """One term of a sum: `weight` times the expression that `symbols` spell."""

    weight: float
    symbols: Symbols

    def term(self) -> Expr:
        expr = decode(self.symbols)
        if isinstance(expr, float) or self.weight == 0:
            return self.weight * expr if isinstance(expr, float) else 0.0
        return expr if self.weight == 1 else ("*", self.weight, expr)

    def text(self) -> str:
        return " ".join(map(str, (self.weight, *self.symbols)))

    @classmethod
    def from_text(cls, text: str) -> Self:
        weight, *words = text.split()
        return cls(float(weight), tuple(w if w in ARITY or w.isidentifier() else float(w) for w in words))


def arity(symbol: Symbol) -> int:
    return ARITY.get(symbol, 0)  # type: ignore[arg-type]


def expressed(symbols: Symbols) -> Symbols:
    """The prefix that spells the expression."""
    needed = 1
    for count, symbol in enumerate(symbols, 1):
        if symbol in ARITY:
            needed += ARITY[symbol]  # type: ignore[index]
        elif needed == count:
            return symbols[:needed]
    raise ValueError(f"{symbols} is not a whole expression")


def decode(symbols: Symbols) -> Expr:
    nodes: list[Expr] = list(expressed(symbols))
    end = len(nodes)
    for position in range(end - 2, -1, -1):  # the last operator's operands are the last nodes
        if (op := symbols[position]) in ARITY:
            binary = ARITY[op] == 2  # type: ignore[index]
            end -= 1 + binary
            nodes[position] = (op, nodes[end], nodes[end + 1]) if binary else (op, nodes[end])
    return nodes[0]


def encode(expr: Expr) -> Symbols:
    queue = [expr]
    for node in queue:
        if isinstance(node, tuple):
            queue.extend(node[1:])
    return tuple(node[0] if isinstance(node, tuple) else node for node in queue)


def head_needed(symbols: Sequence[Symbol]) -> int:
    """The shortest head that holds every operator."""
    return max((position + 1 for position, symbol in enumerate(symbols) if arity(symbol)), default=0)
