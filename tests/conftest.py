import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def has_openfoam():
    from foam_cases import openfoam

    return openfoam.find() is not None


NEEDS = {
    "openfoam": has_openfoam,
    "mpi": lambda: shutil.which("mpiexec") is not None,
    "dns": lambda: bool(os.environ.get("CLOSURE_DATA")),
}


def pytest_runtest_setup(item):
    for need, present in NEEDS.items():
        if item.get_closest_marker(need) and not present():
            if os.environ.get("CLOSURE_REQUIRE_ALL"):
                pytest.fail(f"this test needs {need}")
            pytest.skip(f"needs {need}")
