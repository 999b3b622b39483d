"""The ten measures of the paper's Table 1. A measure that a walk is too short or too flat to give is NaN.

The four information measures are those of Vassilev, Fogarty and Miller, with no tolerance for what counts as flat.
"""

import math
from collections.abc import Sequence

import numpy as np


def autocorrelation(series: np.ndarray) -> np.ndarray:
    """r(s) = sum_t (f_t - mean)(f_t+s - mean) / sum_t (f_t - mean)^2, for each lag s from 0."""
    if len(series) < 2 or not np.ptp(series):
        return np.full(2, math.nan)
    sums = np.fft.irfft(np.abs(np.fft.rfft(series - series.mean(), 2 * len(series))) ** 2)[: len(series)]
    return sums / sums[0]


def correlation_length(series: np.ndarray) -> float:
    """The first lag at which r is not significant: below 2 / sqrt(length)."""
    lags = np.flatnonzero(autocorrelation(series)[1:] < 2 / math.sqrt(len(series)))
    return float(lags[0] + 1) if len(lags) else math.nan


def _entropy(series: np.ndarray, *, alike: bool) -> float:
    """Of the pairs of successive slopes (down, flat or up) that are alike, of 3 kinds, or unlike, of 6."""
    slopes = np.sign(np.diff(series)).astype(int) + 1
    if len(slopes) < 2:
        return math.nan
    shares = np.bincount(3 * slopes[:-1] + slopes[1:], minlength=9) / (len(slopes) - 1)
    kinds = shares[np.eye(3).ravel() == alike]
    return float(sum(p * math.log(1 / p, len(kinds)) for p in kinds if p))


def information_content(series: np.ndarray) -> float:
    """-sum_{p != q} P_pq log_6 P_pq: the variety of the rugged stretches."""
    return _entropy(series, alike=False)


def density_basin_information(series: np.ndarray) -> float:
    """-sum_p P_pp log_3 P_pp: the variety of the smooth and flat stretches."""
    return _entropy(series, alike=True)


def partial_information_content(series: np.ndarray) -> float:
    """The number of slopes once flats and repeats are dropped, over the number of steps."""
    slopes = np.sign(np.diff(series))
    return np.count_nonzero(np.diff(slopes[slopes != 0], prepend=0)) / len(slopes) if len(slopes) else math.nan


def information_stability(series: np.ndarray) -> float:
    """The largest change in one step."""
    return float(np.abs(np.diff(series)).max()) if len(series) > 1 else math.nan


def legs(series: np.ndarray, direction: int) -> list[int]:
    """The steps in each rise (1) or fall (-1), but for the last leg, which the end of the walk cut short."""
    slopes = np.sign(np.diff(series))
    slopes = slopes[slopes != 0]
    starts = np.flatnonzero(np.diff(slopes, prepend=0))
    return np.diff(starts)[slopes[starts[:-1]] == direction].tolist()


def _moments(name: str, lengths: Sequence[int]) -> dict[str, float]:
    return {
        f"{name} walk length": float(np.mean(lengths)) if lengths else math.nan,
        f"{name} walk length variance": float(np.var(lengths, ddof=1)) if len(lengths) > 1 else math.nan,
    }


def measures(random: np.ndarray, up_down: np.ndarray) -> dict[str, float]:
    """From the fitness series of a random walk and of an up-down walk."""
    return {
        "autocorrelation": float(autocorrelation(random)[1]),
        "correlation length": correlation_length(random),
        "density basin information": density_basin_information(random),
        "information content": information_content(random),
        "information stability": information_stability(random),
        "partial information content": partial_information_content(random),
        **_moments("up", legs(up_down, 1)),
        **_moments("down", legs(up_down, -1)),
    }
