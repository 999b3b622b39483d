import json
import math
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import closure
from closure.landscape import measures as m
from closure.landscape.neighbourhoods import SMOOTH, mutated, polynomial_steps
from closure.landscape.walks import Walker
from closure.search.chromosome import Space
from tensors.errors import InputError

NOISE = np.random.default_rng(0).normal(size=200_000)


def test_autocorrelation_of_known_series():
    assert m.autocorrelation(np.array([1.0, 2, 3, 4])) == pytest.approx([1, 0.25, -0.3, -0.45])
    assert m.autocorrelation(lfilter([1], [1, -0.9], NOISE))[[1, 5]] == pytest.approx([0.9, 0.9**5], abs=0.01)


def test_correlation_length_of_known_series():
    assert m.correlation_length(NOISE) == 1
    assert m.correlation_length(np.cos(2 * np.pi * np.arange(10_000) / 100)) == 25


@pytest.mark.parametrize(
    ("series", "content", "basin", "partial", "stability"),
    [
        (np.arange(10.0) * 2, 0, 0, 1 / 9, 2),
        (np.zeros(10), 0, 0, 0, 0),
        (np.arange(10.0) % 2, math.log(2, 6), 0, 1, 1),
        (np.cumsum([0, 1, 1, 0, 0, -1, -1, 1, -3, 0, 1]), 2 / 3 * math.log(9, 6), 2 / 3, 0.5, 3),
    ],
)
def test_information_measures_of_known_series(series, content, basin, partial, stability):
    found = m.measures(series, series)
    names = ("information content", "density basin information", "partial information content", "information stability")
    assert [found[name] for name in names] == pytest.approx([content, basin, partial, stability])


def test_walk_lengths_of_a_known_series():
    series = np.cumsum([0, *[1] * 2, -1, *[1] * 4, *[-1] * 5, *[1] * 9])
    assert list(m.measures(series, series).values())[-4:] == [3, 2, 3, 8]


def test_too_short_a_walk_has_no_measures():
    assert np.isnan(list(m.measures(np.ones(1), np.ones(1)).values())).all()


@pytest.mark.parametrize("contiguity", [2, 15])
def test_polynomial_steps_have_their_distribution(contiguity):
    steps = polynomial_steps(contiguity, np.linspace(0, 1, 100_001))
    assert steps[[0, 50_000, -1]] == pytest.approx([-1, 0, 1])
    assert steps.var() == pytest.approx(2 / (contiguity + 2) / (contiguity + 3), rel=0.01)


@pytest.mark.parametrize("name", SMOOTH)
def test_neighbours_move_one_or_all_positions_within_the_bounds(name):
    rng, lower, vector = np.random.default_rng(0), np.array([0.0, -1, -1]), np.array([0.1, 0.9, -0.9])
    moved = np.array([SMOOTH[name](vector, lower, rng) for _ in range(200)])
    assert set((moved != vector).sum(axis=1)) == {3 if "All" in name else 1}
    assert (moved >= lower).all() and (moved <= 1).all()


def test_mutation_always_changes_a_chromosome():
    space, rng = Space(("y",), 2, 3, ("+", "*"), ("a",), 1.0), Random(0)
    start = space.random(rng)
    assert all(mutated(start, space, 0.01, rng) != start for _ in range(50))


def line_walker(stride=1):
    """On the whole numbers, where only 0 to 4 can be evaluated."""
    rng = Random(0)

    def heights(points):
        return np.array([point if 0 <= point <= 4 else np.nan for point in points], float)

    return Walker(iter([-1, 0]).__next__, lambda point: point + rng.choice((-1, 1)), heights, stride)


def test_a_random_walk_takes_back_and_counts_its_failures():
    series = (walker := line_walker()).random(300)
    assert set(np.abs(np.diff(series))) == {1} and set(series) == {0, 1, 2, 3, 4}
    assert walker.evaluations == 302 == len(series) + walker.failures
    assert set(np.abs(np.diff(line_walker(stride=7).random(300)))) == {1}


def test_an_up_down_walk_turns_at_the_ends():
    assert line_walker().up_down(10, 30).tolist() == [0, 1, 2, 3, 4, 3, 2, 1, 0, 1, 2]


def test_on_poly10_small_steps_are_smoother():
    found = closure.analyse_landscape(steps=2000, workers=1).json()
    r = {name: column["autocorrelation"] for name, column in found.items()}
    assert r["Poly-1-15"] > 0.95 > r["Poly-All-15"] > r["Poly-All-2"]
    assert {(column["evaluations"], column["failed"]) for column in found.values()} == {(4002, 0)}


def test_the_command_walks_on_a_users_table(cli, tmp_path):
    pd.DataFrame({"a": NOISE[:50], "b": NOISE[50:100], "y": NOISE[:50] ** 2}).to_csv(tmp_path / "t.csv", index=False)
    flags = "t.csv --target y --depth 2 --steps 300 --workers 1 --json"
    found = json.loads(cli("landscape", *flags.split(), cwd=tmp_path).stdout)
    assert list(found) == [*SMOOTH, "GEP"] and 0 < found["Poly-1-15"]["autocorrelation"] < 1
    assert (tmp_path / "landscape.png").stat().st_size > 1000


def test_on_a_duct_failed_solves_are_counted(tmp_path):
    (tmp_path / "campaign.toml").write_text("refine = 0.4")
    landscape = closure.analyse_landscape(tmp_path / "campaign.toml", steps=8, samples=4, workers=1)
    wild = landscape.walks["Poly-All-2"]
    assert wild.failures > 0 and np.isfinite(wild.random).all() and (wild.random < 0).all()
    assert str(landscape).splitlines()[-1].split()[4] == str(wild.failures)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"target": "y"}, "name a table"), ({"steps": 5}, "samples <= steps"), ({"plot": "a.txt"}, "end it in .png")],
)
def test_mistakes_are_one_line(options, message):
    with pytest.raises(InputError, match=message):
        closure.analyse_landscape(workers=1, **options)
