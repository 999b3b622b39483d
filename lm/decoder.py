"""The decoder's block (Algorithm 2 of the paper), normalised before each branch as in LLaMA."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention, silu

Cache = dict[nn.Module, tuple[Tensor, Tensor]]  # the keys and values that each attention layer has seen


def rotations(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """Rotary positions (Su et al., 2021) as unit complex numbers, of shape (length, width / 2)."""
    frequencies = 1000.0 ** (-torch.arange(0, width, 2, device=device) / width)
    angles = torch.outer(torch.arange(start, start + length, device=device), frequencies)
    return torch.polar(torch.ones_like(angles), angles)


def rotate(x: Tensor, turns: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns).flatten(-2)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width, bias=False) for _ in range(4))

    def split(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, causal: bool) -> Tensor:
        return self.out(scaled_dot_product_attention(query, key, value, is_causal=causal).transpose(1, 2).flatten(2))


class SelfAttention(Attention):
    def forward(self, x: Tensor, turns: Tensor, cache: Cache) -> Tensor:
        """Once `cache` holds a past, `x` must be a single position."""
        query, key = rotate(self.split(self.query(x)), turns), rotate(self.split(self.key(x)), turns)
        value = self.split(self.value(x))
        if past := cache.get(self):
            key, value = torch.cat((past[0], key), 2), torch.cat((past[1], value), 2)
        cache[self] = key, value
        return self.attend(query, key, value, causal=not past)


class CrossAttention(Attention):
    def forward(self, x: Tensor, memory: Tensor, cache: Cache) -> Tensor:
        if self not in cache:
            cache[self] = self.split(self.key(memory)), self.split(self.value(memory))
        return self.attend(self.split(self.query(x)), *cache[self], causal=False)


class SwiGLU(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, 8 * width, bias=False), nn.Linear(4 * width, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.up(x).chunk(2, -1)
        return self.down(silu(gate) * value)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, crossed: bool) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.RMSNorm(width, 1e-6) for _ in range(2 + crossed))
        self.own, self.feed = SelfAttention(width, heads), SwiGLU(width)
        self.cross = CrossAttention(width, heads) if crossed else None

    def forward(self, x: Tensor, memory: Tensor | None, turns: Tensor, cache: Cache) -> Tensor:
        x = x + self.own(self.norms[0](x), turns, cache)
        if self.cross:
            x = x + self.cross(self.norms[2](x), memory, cache)
        return x + self.feed(self.norms[1](x))
