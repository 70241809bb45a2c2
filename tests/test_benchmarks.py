"""The scripts behind the docs' figures are slow to run, so this checks that what they import is still there."""

import ast
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "benchmarks").glob("[a-z]*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_a_benchmark_imports(script):
    if "footage.py" in str(script):
        pytest.importorskip("av", reason="needs the vision extra")
    text = script.read_text(encoding="utf-8")
    if "import torch" in text and not find_spec("torch"):
        pytest.skip("needs the vision extra: make test EXTRAS=dev,vision")
    import_module(f"benchmarks.{script.stem}")
    for node in ast.walk(ast.parse(text)):  # imports inside functions too
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("hyster_ilp", "benchmarks")):
            module = import_module(node.module)
            for alias in node.names:
                assert hasattr(module, alias.name) or import_module(f"{node.module}.{alias.name}")
