"""Which tokens may come next: the Karva mask, and the mask on nested functions (section II-F of the paper)."""

from collections.abc import Generator, Iterable, Sequence
from typing import Protocol

import numpy as np

from lm.tokens import END, GENE, LINK, Vocabulary
from tensors.karva import arity

TRANSCENDENTAL = frozenset({"exp", "log", "tanh"})  # none may stand anywhere inside another


class Shape(Protocol):
    """What samples must fit: at most `genes` genes in each of `slots`, with their functions within `head`."""

    @property
    def slots(self) -> Sequence[str]: ...
    @property
    def genes(self) -> int: ...
    @property
    def head(self) -> int: ...
    @property
    def functions(self) -> Sequence[str]: ...
    @property
    def variables(self) -> Sequence[str]: ...


class Grammar:
    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        self.words, self.shape = vocabulary.words, shape
        self.slots = [vocabulary.token(f"<{slot}>") for slot in vocabulary.slots if slot in shape.slots]
        numbers = np.array([not isinstance(word, str) for word in self.words])
        self.closing = numbers | self._mask([GENE])
        self.tail = numbers | np.array([word in shape.variables for word in self.words])
        self.head = self.tail | np.array([word in shape.functions for word in self.words])
        self.inner = self.head & np.array([word not in TRANSCENDENTAL for word in self.words])

    def _mask(self, tokens: Iterable[int]) -> np.ndarray:
        mask = np.zeros(len(self.words), bool)
        mask[list(tokens)] = True
        return mask

    def sequence(self) -> Generator[np.ndarray, int, None]:
        """Yields the mask of the tokens allowed, and is sent the one chosen. After the end it allows only `END`."""
        token = yield self._mask(self.slots)
        while token != END:
            onward = [END, *(slot for slot in self.slots if slot > token)]
            for left in reversed(range(self.shape.genes)):
                yield from self._gene()
                if (token := (yield self._mask(onward + [LINK] * bool(left)))) != LINK:
                    break
        ended = self._mask([END])
        while True:
            yield ended

    def _gene(self) -> Generator[np.ndarray, int, None]:
        nodes = [False]  # in Karva order: whether each is inside a transcendental function
        for position, inside in enumerate(nodes):
            word = self.words[(yield self.tail if position >= self.shape.head else self.inner if inside else self.head)]
            nodes += [inside or word in TRANSCENDENTAL] * arity(word)
        yield self.closing
