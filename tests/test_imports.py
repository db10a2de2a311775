"""Imports point down the layers, form no cycle, and name only declared dependencies."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

PROJECT_DIRECTORY = Path(__file__).parent.parent
PACKAGE_DIRECTORY = PROJECT_DIRECTORY / "rbig_ilp"
# A subpackage may import only from itself and from later rows. The top-level `__init__` re-exports from all of them.
LAYERS = [
    "__main__ __init__",
    "cli",
    "experiments coreference",
    "theory",
    "queries grading",
    "analysis",
    "learning generators plots",
    "solver",
    "certificate",
    "formats",
    "model",
    "graph",
    "runtime",
    "errors arrays",
]
LAYER_INDICES = {subpackage: index for index, layer in enumerate(LAYERS) for subpackage in layer.split()}
MODULE_PATHS = {
    ".".join(path.relative_to(PROJECT_DIRECTORY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
}


def find_imported_names(source):
    """Return the dotted names that `source` imports, also in functions, for type checking or with `import_optional`."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                names.update(alias.name for alias in node.names)
            case ast.ImportFrom():
                assert node.level == 0, f"relative import: {ast.unparse(node)}"
                names.update(f"{node.module}.{alias.name}" for alias in node.names)
            case ast.Call(func=ast.Name(id="import_optional"), args=[ast.Constant(value=name), *_]):
                names.add(name)
    return names


def get_subpackage(module):
    return module.split(".")[1] if "." in module else "__init__"


def get_distribution_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-").replace(".", "-")


@pytest.fixture(scope="module")
def imported_names():
    return {module: find_imported_names(path.read_text(encoding="utf-8")) for module, path in MODULE_PATHS.items()}


@pytest.fixture(scope="module")
def import_graph(imported_names):
    """Map each module to the other modules of the package that it imports from."""
    return {
        module: {name if name in MODULE_PATHS else name.rpartition(".")[0] for name in names}
        & (MODULE_PATHS.keys() - {module})
        for module, names in imported_names.items()
    }


def test_find_imported_names_includes_deferred_imports():
    source = "import a\nif TYPE_CHECKING:\n from b import c\ndef f():\n import d.e\n import_optional('g', 'extra')"
    assert find_imported_names(source) == {"a", "b.c", "d.e", "g"}


def test_every_subpackage_has_a_layer():
    assert {get_subpackage(module) for module in MODULE_PATHS} == set(LAYER_INDICES)


def test_imports_point_down_the_layers(import_graph):
    upward_imports = [
        f"{module} imports {dependency}"
        for module, dependencies in import_graph.items()
        for dependency in dependencies
        if get_subpackage(dependency) != get_subpackage(module)
        and LAYER_INDICES[get_subpackage(dependency)] <= LAYER_INDICES[get_subpackage(module)]
    ]
    assert upward_imports == []


def test_imports_form_no_cycle(import_graph):
    topological_order = TopologicalSorter(import_graph).static_order()  # raises CycleError, which lists the cycle
    assert set(topological_order) == set(MODULE_PATHS)


def test_declared_dependencies_equal_imported_distributions(imported_names):
    project = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [group for extra, group in project["optional-dependencies"].items() if extra not in ("all", "dev")]
    declared = {get_distribution_name(entry) for group in [project["dependencies"], *extras] for entry in group}
    packages = {name.partition(".")[0] for names in imported_names.values() for name in names}
    # numba pins llvmlite, and `compression` replaces `backports` from Python 3.14 on.
    packages -= {*sys.stdlib_module_names, "rbig_ilp", "llvmlite", "compression", "backports"}
    distributions = packages_distributions()
    imported = {get_distribution_name(distributions.get(package, [package])[0]) for package in packages}
    assert imported == declared - {"backports-zstd"}


@pytest.mark.parametrize(
    ("arguments", "forbidden_modules"),
    [
        (["--help"], {"numpy", "polars", "numba", "rich"}),
        (["theory", "error", "--sizes", "3,2", "--steps", "2"], {"numba", "scipy"}),
        (["verify", "version-1.csv", "version-1.proof"], {"rbig_ilp.solver", "numba", "highspy", "pulp"}),
    ],
)
def test_command_imports_no_unneeded_module(arguments, forbidden_modules):
    script = "import sys; from rbig_ilp.cli import main; main(standalone_mode=False); print('\\n', *sys.modules)"
    samples_directory = Path(__file__).parent / "certificate" / "samples"
    output = subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=samples_directory, text=True)
    loaded_modules = set(output.splitlines()[-1].split())
    assert "click" in loaded_modules
    assert forbidden_modules & loaded_modules == set()
