"""The duct DNS of Vinuesa, Schlatter, Nagib and co-workers, as the Closure Challenge distributes it."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from foam_cases.cache import cache_dir
from foam_cases.duct import DUCTS
from foam_cases.reference import Reference, voronoi_areas
from tensors.errors import InputError, choose
from tensors.files import replacing

ADDRESS = (
    "https://raw.githubusercontent.com/rmcconke/closure-challenge-benchmark/2c9254801062ef407a52950a37dd0aeb98cda455/"
)
HASHES = {
    name: digest for digest, name in map(str.split, Path(__file__).with_name("SHA256SUMS").read_text().splitlines())
}
HEIGHT, VISCOSITY = 1e-3, 1.5e-5  # the units of the files
RE_TAU = dict(zip(DUCTS, (164.57, 164.26, 164.33, 165.27, 164.31, 341.98, 335.88, 166.0)))
TEST_DUCTS = ("AR_1_Ret_360", "AR_3_Ret_360", "AR_14_Ret_180")
FIELDS = ("U_LES", "tauij_LES")


def bulk_velocity(case: str) -> float:
    """In the units of the files."""
    return DUCTS[case].re_b * VISCOSITY / HEIGHT


def data_dir() -> Path:
    """`CLOSURE_DATA`, or else where downloads are kept."""
    return Path(os.environ.get("CLOSURE_DATA") or cache_dir() / "dns")


def file_name(case: str, field: str = "U_LES") -> str:
    return f"data/DUCT/{case}/0/{field}"


def fetch(name: str) -> Path:
    """A checked DNS file. It is downloaded on first use, unless `CLOSURE_DATA` is set."""
    path = data_dir() / name
    if not os.environ.get("CLOSURE_DATA") and not intact(data_dir(), name):
        _download(name, path)
    if not intact(data_dir(), name):
        fault = "is corrupt (its SHA-256 is wrong)" if path.exists() else "is missing"
        raise InputError(f"{path} {fault}: put {ADDRESS}{name} there, or run `closure data {data_dir()}`")
    return path


def fetch_data(folder: str | Path | None = None, cases: Iterable[str] | None = None) -> Path:
    """Make `folder` a `CLOSURE_DATA` for these ducts, or for all, from the copies at hand or by download."""
    folder, cases = (
        Path(folder or data_dir()).absolute(),
        [choose("duct", case, DUCTS) for case in cases or DUCTS],
    )
    for name in (file_name(case, field) for case in cases for field in FIELDS):
        if intact(folder, name):
            continue
        if intact(data_dir(), name):
            with replacing(folder / name) as draft:
                shutil.copyfile(data_dir() / name, draft)
        else:
            _download(name, folder / name)
    return folder


def intact(folder: Path, name: str) -> bool:
    path = folder / name
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == HASHES[name]


def _download(name: str, path: Path) -> None:
    import pooch

    print(f"Downloading {name}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(ADDRESS + name, HASHES[name], fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        cause = "its SHA-256 is wrong" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"cannot download {ADDRESS}{name} ({cause}): put that file at {path}, "
            "or set CLOSURE_DATA to a folder filled by `closure data`"
        ) from None


def full(case: str) -> Reference:
    """The DNS in every cell of the benchmark's mesh."""
    from foamlib import FoamFile

    duct = DUCTS[case]
    velocity = np.array(FoamFile(fetch(file_name(case)))["U_LES"]) / bulk_velocity(case)
    return Reference(duct.centres, duct.areas.ravel(), velocity, RE_TAU[case])


def stresses(case: str) -> np.ndarray:
    """The Reynolds stress (xx, xy, xz, yy, yz, zz) at the points of `full`, in bulk units."""
    from foamlib import FoamFile

    return np.array(FoamFile(fetch(file_name(case, "tauij_LES")))["tauij_LES"]) / bulk_velocity(case) ** 2


def samples(case: str) -> Reference:
    """The 1,000 points of a test duct that ship with the challenge's scorer."""
    from closure_challenge.dataset_utils import _velocity_field, evaluation_points

    duct = DUCTS[case]
    points = evaluation_points(case)[:, 1:] / HEIGHT
    areas = voronoi_areas(points, np.array([[0, 0], [1, duct.aspect]]))
    return Reference(points, areas, _velocity_field(case) / bulk_velocity(case), RE_TAU[case])
