"""The rules that keep the source easy to find one's way in: see docs/architecture.md."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import find_spec

import grimp

from bystander.cli import APPS
from bystander_moves.table import NAMES, answering_module, became_a_package
from tests.support.install import ROOT

MOST_MODULES = 15
SOURCE = [path for app in APPS for path in (ROOT / app).rglob("*.py") if "migrations" not in path.parts]
TESTS = list((ROOT / "tests").rglob("*.py"))


def test_no_import_runs_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph(*APPS, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}

    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)  # a circle raises, and names itself


def test_no_folder_is_crowded():
    sizes = Counter(path.parent for path in SOURCE + TESTS if path.name != "__init__.py")

    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}


def test_each_package_says_what_lives_there():
    packages = [path for path in SOURCE if path.name == "__init__.py"]

    assert [path for path in packages if not ast.get_docstring(ast.parse(path.read_text()))] == []


def test_each_folder_of_tests_mirrors_one_of_the_source():
    folders = {path.parent.relative_to(ROOT / "tests") for path in TESTS if path.name.startswith("test_")}
    across_apps = {"bystander/console", "bystander/upgrades"}

    assert {str(folder) for folder in folders if not (ROOT / folder).is_dir()} == across_apps


def test_each_class_name_has_one_meaning():
    files = defaultdict(list)
    for path in SOURCE:
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and node.name != "Command":  # Django asks for that name
                files[node.name].append(path)

    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def is_defined_in(package, name):
    return name in vars(package) or find_spec(f"{package.__name__}.{name}") is not None


def old_names_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if not (isinstance(node, ast.ImportFrom) and node.module and node.module.split(".")[0] in APPS):
            continue
        module = import_module(node.module)
        for name in (alias.name for alias in node.names):
            full_name = f"{node.module}.{name}"
            has_moved = answering_module(node.module) != node.module or answering_module(full_name) != full_name
            is_old_content = became_a_package(node.module) and not is_defined_in(module, name)
            if has_moved or is_old_content or full_name in NAMES:
                yield full_name


def test_the_project_itself_imports_no_old_name():
    files = [*SOURCE, *TESTS, *(ROOT / "benchmarks").glob("*.py")]
    own_files = [path for path in files if "bystander_moves" not in path.parts]

    assert [(path, name) for path in own_files for name in old_names_in(path)] == []


def test_the_manual_names_only_files_that_exist():
    manual = " ".join(page.read_text() for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    paths = re.findall(rf"`((?:{'|'.join(APPS)}|tests|benchmarks|templates|static)/[a-z_/.-]*)`", manual)

    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / path).exists()] == []
