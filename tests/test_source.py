"""Rules of the source that no linter checks."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def modules():
    files = (file for folder in ("core", "gui") for file in (ROOT / folder).rglob("*.py"))
    return {module_name(file): ast.parse(file.read_bytes()) for file in files}


def module_name(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(["sightwalk", *parts]).removesuffix(".__init__")


def test_no_files_import_each_other_in_a_ring(modules):
    """Imports inside functions, and those only for types, count too."""
    imports = defaultdict(set)
    for name, tree in modules.items():
        for node in ast.walk(tree):
            for each in node.names if isinstance(node, ast.ImportFrom) else ():
                inner = f"{node.module}.{each.name}"
                imports[name].add(inner if inner in modules else node.module)
    in_order = list(TopologicalSorter(imports).static_order())
    assert in_order.index("sightwalk.core.errors") < in_order.index("sightwalk.gui.main")


def test_a_class_name_means_one_thing(modules):
    homes = defaultdict(list)
    for name, tree in modules.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(name)
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}
