import ast
import tomllib

import pytest
from packaging.requirements import Requirement
from support import ROOT

LAYERS = ["config", "models", "experiment", "analysis", "cli"]
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imports(path):
    """Each as the parts of its absolute name."""
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = ["timeprior", *path.parts][: -node.level] if node.level else []
            yield from (
                package + (node.module.split(".") if node.module else []) + [alias.name] for alias in node.names
            )


def test_imports_run_one_way():
    edges = {(path.parts[0], name[1]) for path in SOURCES for name in imports(path) if name[0] == "timeprior"}
    assert ("analysis", "models") in edges
    assert [edge for edge in edges if LAYERS.index(edge[1]) > LAYERS.index(edge[0])] == []


@pytest.mark.parametrize(
    ("libraries", "home"),
    [({"psychopy", "psychtoolbox", "pyglet"}, "experiment/psychopy_rig/"), ({"glmm"}, "analysis/mixed.py")],
)
def test_a_library_stays_behind_its_module(libraries, home):
    users = [path.as_posix() for path in SOURCES if any(name[0] in libraries for name in imports(path))]
    assert users
    assert all(user.startswith(home) for user in users)


def test_no_constraint_depends_on_the_kernels_name():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if "platform_release" in line and not line.startswith("#")] == []


def test_a_python_newer_than_the_pins_is_not_held_to_them():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]

    def pinned(python):
        versions = {"python_version": python, "python_full_version": f"{python}.0"}
        return {pin.name for pin in pins if not pin.marker or pin.marker.evaluate(versions)}

    assert "numpy" in pinned("3.11") & pinned("3.14")
    assert pinned("3.15") == set()


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    assert set(listed) == {".".join(["timeprior", *path.parent.parts]) for path in SOURCES}
