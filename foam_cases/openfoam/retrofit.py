"""Adding a closure to a user's own incompressible RAS case."""

import os
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from foam_cases.openfoam.case import ras_entries
from foam_cases.openfoam.dictionary import Dictionary, block
from foam_cases.openfoam.installation import LIBRARY, find
from foam_cases.openfoam.standalone import LOADED, SOURCE, model_files
from tensors.closure import Closure
from tensors.errors import InputError
from tensors.files import replacing

BACKUP = ".beforeClosure"
_PROPERTIES = "constant/turbulenceProperties"
_NOT_COEFFICIENTS = ("RASModel", "model", "turbulence", "printCoeffs", "kMin", "omegaMin", "epsilonMin")


def add_closure(case: Path, closure: Closure, *, build: bool = True) -> list[Path]:
    """Make `case` use `closure`, and return the files that changed. Nothing is written before all is checked."""
    _check_kind(case)
    _check_fields(case)
    if (case / SOURCE).exists() and not (case / SOURCE / "closureSST.C").is_file():
        raise InputError(f"{case / SOURCE} is not the model's source, which belongs there: rename it")

    edits: dict[str, Callable[[Dictionary], None]] = {
        "system/fvSchemes": _complete_schemes,
        "system/fvSolution": _complete_solution,
        "system/controlDict": _load_library,
        _PROPERTIES: partial(_select_model, closure=closure),
    }
    edited = {}
    for name, edit in edits.items():
        # A copy in a processor's folder would shadow the case's own file.
        for path in (case / name, *sorted(case.glob(f"processor*/{name}"))):
            edit(dictionary := Dictionary(path, case))
            edited[path] = dictionary.text.encode("latin-1")

    files = {case / SOURCE / name: content for name, content in model_files().items()}
    if build and (foam := find()):
        files[case / SOURCE / LIBRARY] = foam.library().read_bytes()
    files |= edited
    changed = [path for path, content in files.items() if not path.exists() or path.read_bytes() != content]
    for path in changed:
        folder = next(parent for parent in path.parents if parent.exists())
        if not os.access(folder, os.W_OK):
            raise InputError(f"{folder} is read-only: export into a copy of the case")
    for path in changed:
        _replace(path, files[path])
    return changed


def _replace(path: Path, content: bytes) -> None:
    """A link becomes a file, so that the other cases that share its target are left alone."""
    backup = path.with_name(path.name + BACKUP)
    if path.exists() and path.name != LIBRARY and not os.path.lexists(backup):
        shutil.copy2(path, backup, follow_symlinks=False)
    with replacing(path) as draft:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        elif content.startswith(b"#!"):
            draft.chmod(0o755)


def _check_kind(case: Path) -> None:
    def has(pattern: str) -> bool:
        return any(case.glob(pattern))

    if not has("system/controlDict"):
        raise InputError(f"{case} has no system/controlDict: name the folder of an OpenFOAM case")
    if has("constant/momentumTransport"):
        raise InputError(f"{case} is for openfoam.org's releases: convert it to openfoam.com's, or use --format c")
    if has("constant/thermophysicalProperties*") or has("constant/regionProperties"):
        raise InputError(f"{case} is compressible or has several regions: use an incompressible case, or --format c")
    for name in (_PROPERTIES, "system/fvSchemes", "system/fvSolution"):
        if not (case / name).is_file():
            raise InputError(f"{case} has no {name}: set the case up for a RAS model first")
    properties = Dictionary(case / _PROPERTIES, case)
    if (kind := properties.word("simulationType")) != "RAS":
        raise InputError(f"{properties.path} has simulationType {kind or 'unset'}: a closure needs it to be RAS")
    if properties.word("RAS", "turbulence") in ("off", "no", "false", "0", "none"):
        raise InputError(f"{properties.path} freezes the turbulence: set `turbulence on;`")
    if properties.word("density") == "variable":
        raise InputError(f"{properties.path} has `density variable`, which the model lacks: remove that entry")


def _check_fields(case: Path) -> None:
    control = Dictionary(case / "system/controlDict", case)
    decomposed = [start for root in sorted(case.glob("processor*")) if (start := _start(root, control))]
    for start in decomposed or [_start(case, control) or case / ("0.orig" if (case / "0.orig").is_dir() else "0")]:
        for name in ("k", "omega", "nut"):
            if not ((start / name).is_file() or (start / f"{name}.gz").is_file()):
                how = " (epsilon/(0.09 k), with omegaWallFunction on walls)" * (name == "omega")
                again = ", then run `decomposePar -fields`" * bool(decomposed)
                raise InputError(f"{start} has no {name}, which k-omega SST starts from: add that field{how}{again}")


def _start(root: Path, control: Dictionary) -> Path | None:
    """The time folder that the solver would read."""
    number = r"-?\d+\.?\d*(e[+-]?\d+)?"
    times = {float(path.name): path for path in root.glob("*/") if re.fullmatch(number, path.name)}
    rule, time = control.word("startFrom") or "latestTime", control.word("startTime")
    if rule == "startTime" and re.fullmatch(number, time):
        return times.get(float(time))
    return times[(max if rule == "latestTime" else min)(times)] if times else None


def _select_model(properties: Dictionary, closure: Closure) -> None:
    keywords = [keyword for keyword in ("model", "RASModel") if properties.get("RAS", keyword)] or ["RASModel"]
    coefficients = ("RAS", "closureSSTCoeffs")
    if properties.word("RAS", keywords[0]) == "kOmegaSST" and not properties.get(*coefficients):
        properties.set(coefficients, block(_sst_coefficients(properties)))
    for keyword in keywords:
        properties.set(("RAS", keyword), "closureSST")
    sections = ras_entries(closure)["closureSSTCoeffs"]
    for section in ("anisotropy", "production"):
        if section in sections or properties.get(*coefficients, section):
            terms = [f"{name} {text};" for name, text in sections.get(section, {}).items()]
            properties.set((*coefficients, section), block(terms))


def _sst_coefficients(properties: Dictionary) -> list[str]:
    """The user's own constants, which OpenFOAM reads from kOmegaSSTCoeffs or, without it, from RAS itself."""
    if properties.get("RAS", "kOmegaSSTCoeffs"):
        return ["$kOmegaSSTCoeffs;"]
    return [
        f"{key[1]} {entry.value};".replace(" ;", ";")
        for key, entry in properties.entries.items()
        if key[:-1] == ("RAS",) and key[1] not in _NOT_COEFFICIENTS and not entry.value.startswith("{")
    ]


def _load_library(control: Dictionary) -> None:
    libraries = control.get("libs") or "()"
    if re.search(r"closureSST\b", re.sub(r"//.*|/\*(?s:.*?)\*/", "", libraries)):
        return
    if not (listed := re.fullmatch(r"\d*\s*\((.*?)(\s*)\)", libraries, re.DOTALL)):
        raise InputError(f"{control.path} has libs that is not a plain list: write it as `libs (first second);`")
    gap = "\n    " if "\n" in libraries else " " * bool(listed[1])
    control.set(("libs",), f'({listed[1]}{gap}"{LOADED}"{listed[2]})')


def _complete_schemes(schemes: Dictionary) -> None:
    _like_k(schemes, "divSchemes", "div(phi,{})")
    viscous = "div((nuEff*dev2(T(grad(U)))))"
    needed = not any(schemes.get("divSchemes", name) for name in (viscous, viscous.replace("nuEff", "(rho*nuEff)")))
    if needed and schemes.word("divSchemes", "default") in ("none", ""):
        schemes.set(("divSchemes", viscous), "Gauss linear")
    if not schemes.get("wallDist"):
        schemes.set(("wallDist", "method"), "meshWave")


def _complete_solution(solution: Dictionary) -> None:
    for scope in (("solvers",), ("relaxationFactors",), ("relaxationFactors", "equations")):
        for name in ("{}", "{}Final"):
            _like_k(solution, *scope, name)


def _like_k(dictionary: Dictionary, *key: str) -> None:
    """Give omega the setting that k has, if it has none. The last keyword has {} for the field."""
    k, omega = ((*key[:-1], key[-1].format(field)) for field in ("k", "omega"))
    if (value := dictionary.get(*k)) and not dictionary.get(*omega):
        dictionary.set(omega, block([f"${k[-1]};"]) if value.startswith("{") else value)
