"""A duct case that builds, meshes, solves and scores itself, with OpenFOAM and no Python."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from foam_cases.cases import Case
from foam_cases.openfoam.case import write_setup, write_start
from foam_cases.openfoam.installation import LIBRARY, MODEL
from foam_cases.openfoam.settings import TUNED
from tensors.closure import Closure
from tensors.errors import InputError
from tensors.printing import conventions

SCRIPTS = Path(__file__).parent / "scripts"
SOURCE = "closureSST"  # the folder in a case that holds the model
# Each case keeps its own library, so nothing is installed and cases from different releases cannot clash.
LOADED = f"$FOAM_CASE/{SOURCE}/{LIBRARY}"


def model_files() -> dict[str, bytes]:
    """What goes in a case's `SOURCE` folder."""
    files = {str(path.relative_to(MODEL)): path.read_bytes() for path in sorted(MODEL.rglob("*")) if path.is_file()}
    return files | {"Allbuild": (SCRIPTS / "Allbuild").read_bytes()}


def write_case(out: Path, closure: Closure, case: Case) -> None:
    """Fill the new or empty folder `out`. One that already holds this very case is left as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / "case"
        _write(draft, closure, case)
        if not out.exists() or (out.is_dir() and not any(out.iterdir())):
            shutil.copytree(draft, out, dirs_exist_ok=True)
        for path in filter(Path.is_file, draft.rglob("*")):
            twin = out / path.relative_to(draft)
            if not twin.is_file() or twin.read_bytes() != path.read_bytes():
                raise InputError(f"{out} already holds something else: choose a new or empty --out")


def _write(folder: Path, closure: Closure, case: Case) -> None:
    from foam_cases.builtin import sst

    write_start(folder, sst(case.duct))
    for where, settings in ((folder, TUNED), (folder / "fallback", TUNED.fallback or TUNED)):
        # Text for awk, with every digit, so that the mesh is the one that was scored.
        write_setup(where, closure, case.duct, settings, LOADED, writeFormat="ascii", writePrecision=17)
    for shared in ("constant/transportProperties", "constant/turbulenceProperties", "system/fvSchemes"):
        (folder / "fallback" / shared).unlink()
    closure.save(folder / "closure.toml")

    files = {f"{SOURCE}/{name}": content for name, content in model_files().items()}
    files |= {name: (SCRIPTS / name).read_bytes() for name in ("Allrun", "Allclean", "score.awk")}
    readme = (SCRIPTS / "README.md").read_text().format(case=case.name, duct=case.duct, model=conventions(closure))
    for name, content in (files | {"README.md": readme.encode()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        if content.startswith(b"#!"):
            (folder / name).chmod(0o755)
    _write_reference(folder / "reference.dat", case)


def _write_reference(path: Path, case: Case) -> None:
    """In the layout that score.awk describes."""
    duct, reference = case.duct, case.reference
    header, rows = f"{duct.ny} {duct.nz} {duct.aspect} {duct.re_b}", np.empty((0, 8))
    if reference:
        header += "".join(f" {int(measured)}" for measured in reference.measured)
        rows = np.column_stack([case.sample.lower, case.sample.share, reference.areas, reference.known])
    np.savetxt(path, rows, fmt="%.12g", header=header, comments="")
