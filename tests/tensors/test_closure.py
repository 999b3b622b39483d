import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tensors.basis import BASIS, split
from tensors.closure import Closure
from tensors.errors import InputError
from tensors.features import FEATURES
from tensors.pointwise import correction, features

SEEDS = st.integers(0, 2**32)
SCALARS = (0.02, 1.7, 0.004, 0.3, 4e-4)  # k, omega, nut, d, nu
UPPER = np.triu_indices(3)


def gradient(seed):
    a = np.random.default_rng(seed).normal(size=(3, 3))
    return a - np.trace(a) / 3 * np.eye(3)


def local(a):
    return np.array([*a.ravel(), *SCALARS])[:, None]


@pytest.mark.parametrize("name", BASIS)
@given(SEEDS)
def test_tensors_are_symmetric_traceless_and_rotate_with_the_frame(name, seed):
    a, q = gradient(seed), Rotation.random(rng=seed).as_matrix()
    tensor = BASIS[name](*split(a))
    np.testing.assert_allclose(tensor, tensor.T, atol=1e-11)
    assert abs(np.trace(tensor)) < 1e-11
    np.testing.assert_allclose(BASIS[name](*split(q @ a @ q.T)), q @ tensor @ q.T, atol=1e-10)


@given(SEEDS)
def test_features_do_not_depend_on_the_frame(seed):
    a, q = gradient(seed), Rotation.random(rng=seed).as_matrix()
    function = features(FEATURES)
    np.testing.assert_allclose(function(local(q @ a @ q.T)), function(local(a)), atol=1e-11)


def test_simple_shear_by_hand():
    a = np.zeros((3, 3))
    a[0, 1] = 3.4  # dU/dy, so s_xy = w_xy = 1
    k = SCALARS[0]
    values = dict(zip(FEATURES, features(FEATURES)(local(a))[:, 0]))
    expected = {
        "I1": 2,
        "I2": -2,
        "I3": 0,
        "I4": 0,
        "I5": -2,
        "Rey": 2,
        "Rnu": 10 / 11,
        "Rlim": 0.34,
        "Rt": 1,
    }
    expected |= {"Rs": 1.2, "Rw": 0.153 / 0.193, "Rl": k**0.5 / (k**0.5 + 0.1275)}
    assert values == pytest.approx(expected)
    # A negative lambda_2 moves energy from the wall-normal to the streamwise stress.
    stress = correction(Closure.parse({"T2": "-1"}))(local(a))[:6, 0]
    np.testing.assert_allclose(stress, 2 * k * np.array([2, 0, 0, -2, 0, 0]), atol=1e-15)


@pytest.mark.parametrize("name", BASIS)
def test_program_matches_matrix_algebra(name):
    a, (k, omega, *_) = gradient(1), SCALARS
    s, w = split(a / omega)
    tensor, lam = BASIS[name](s, w), 0.5 + np.trace(s @ s)
    *stress, _, production = correction(Closure.parse({name: "0.5 + I1"}, {name: "0.3"}))(local(a))[:, 0]
    np.testing.assert_allclose(stress, (2 * k * lam * tensor)[UPPER], atol=1e-13)
    assert production == pytest.approx(2 * (0.3 - lam) * (tensor * a).sum(), abs=1e-12)


def test_qcr2000_is_finite_without_shear():
    assert not correction(Closure.load("qcr2000"))(local(np.zeros((3, 3)))).any()


def test_file_round_trip(tmp_path):
    closure = Closure.parse({"T2": "-2/3 + 0.1234567890123456*I1"}, {"T1": "Rey"}, origin={"trained_on": ["a"]})
    closure.save(tmp_path / "c.toml")
    loaded = Closure.load(tmp_path / "c.toml")
    assert (loaded, loaded.trained_on) == (closure, ["a"])


def test_file_as_people_type_it(tmp_path):
    (tmp_path / "c.toml").write_bytes(b"\xef\xbb\xbf# mine\r\n\r\n[Anisotropy]\r\nt2 = -1.5\r\nT1 = ' 0.1 * rnu '\r\n")
    assert Closure.load(tmp_path / "c.toml") == Closure.parse({"T1": "0.1*Rnu", "T2": "-1.5"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[anisotropy]\nT2 = "Rnuu"', "did you mean 'Rnu'"),
        ('[anisotropy]\nT11 = "1"', "unknown tensor"),
        ('[anisotrophy]\nT2 = "1"', "did you mean 'anisotropy'"),
        ('[anisotropy]\nT2 = "1"\nt2 = "2"', "twice"),
        ("[anisotropy]\nT2 = 2*I1", "quotes"),
        ("version = 9\n[anisotropy]", "upgrade"),
        ("anisotropy = 3", "section"),
        ("", "no closure here"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Closure.load(tmp_path / "c.toml")
