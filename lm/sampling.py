"""Batched sampling under the grammar's masks, with a key-value cache."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from lm.decoder import Cache
from lm.encoder import POINTS, subsets
from lm.grammar import Grammar, Shape
from lm.model import Model
from lm.tokens import END, START
from tensors.karva import Gene

BATCH = 96
WARMING = 1.4  # of the temperature, after a batch that is mostly repeats
STALE = 8  # such batches end the sampling


class Sampling(NamedTuple):
    """A token is drawn from the `top_k` likeliest, and of those from the fewest whose chances reach `top_p`."""

    temperature: float = 1.0
    top_k: int = 20
    top_p: float = 0.9


def choose_tokens(logits: torch.Tensor, sampling: Sampling, rng: np.random.Generator) -> list[int]:
    """One token for each row of `logits`, in which a forbidden token has minus infinity."""
    best, tokens = logits.topk(min(sampling.top_k, logits.shape[1]))
    totals = ((best - best[:, :1]).double() / sampling.temperature).exp().cumsum(1)
    last = (totals < sampling.top_p * totals[:, -1:]).sum(1, keepdim=True)
    drawn = torch.from_numpy(rng.random((len(logits), 1))) * totals.gather(1, last)
    return tokens.gather(1, (totals < drawn).sum(1, keepdim=True))[:, 0].tolist()


@torch.inference_mode()
def draw(
    model: Model, cloud: np.ndarray, grammar: Grammar, sampling: Sampling, rng: np.random.Generator
) -> list[tuple[int, ...]]:
    """A batch of sequences, each conditioned on its own subset of `cloud`."""
    memory = model.remember(subsets(cloud, BATCH, POINTS, len(model.card.columns), rng))
    walks = [grammar.sequence() for _ in range(BATCH)]
    masks, steps = [next(walk) for walk in walks], [[START] * BATCH]
    cache: Cache = {}
    while set(steps[-1]) != {END}:
        logits = model(torch.tensor(steps[-1])[:, None], memory, cache, len(steps) - 1)[:, 0].cpu().nan_to_num()
        steps.append(choose_tokens(logits.masked_fill(torch.from_numpy(~np.stack(masks)), -torch.inf), sampling, rng))
        masks = [walk.send(token) for walk, token in zip(walks, steps[-1])]
    return [tokens[: tokens.index(END) + 1] for tokens in zip(*steps)]


def samples(
    model: Model, cloud: np.ndarray, shape: Shape, sampling: Sampling, seed: int
) -> Iterator[dict[str, list[Gene]]]:
    """Distinct samples that fit `shape`, for a (points, columns) `cloud`, until the model only repeats itself.

    `shape` must share a slot with the model. Symbols that it lacks are never drawn.
    """
    vocabulary, rng, stale = model.card.vocabulary, np.random.default_rng(seed), 0
    grammar = Grammar(vocabulary, shape)
    seen: set[tuple[int, ...]] = set()
    while stale < STALE:
        warmed = sampling._replace(temperature=sampling.temperature * WARMING**stale)
        new = [tokens for tokens in dict.fromkeys(draw(model, cloud, grammar, warmed, rng)) if tokens not in seen]
        seen.update(new)
        stale += len(new) < BATCH / 2
        yield from map(vocabulary.decode, new)
