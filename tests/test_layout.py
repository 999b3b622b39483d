import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ALLOWED = {
    "tensors": set(),
    "foam_cases": {"tensors"},
    "lm": {"tensors", "torch"},
    "closure": {"tensors", "foam_cases", "lm"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.split(".")[0]


@pytest.mark.parametrize("package", ALLOWED)
def test_imports_go_one_way(package):
    used = {name for path in (ROOT / package).rglob("*.py") for name in imports(path)}
    assert used & {*ALLOWED, "torch"} - {package} == ALLOWED[package]
