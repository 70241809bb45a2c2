"""The package keeps the shape that docs/architecture.md describes. import-linter checks the layers."""

import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("hyster_ilp", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)  # a circle raises, and is named


def test_only_the_parser_and_the_solver_import_clingo():
    graph = grimp.build_graph("hyster_ilp", include_external_packages=True, cache_dir=None)
    importers = {module.removeprefix("hyster_ilp.") for module in graph.find_modules_that_directly_import("clingo")}
    assert importers == {"logic.parsing", "engine.solver"}


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("hyster_ilp/**/__init__.py")}
    assert found <= set(listed)
