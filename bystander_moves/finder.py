"""Teaches Python's import system the table of moves. Nothing is loaded for an old name until it is asked for."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from inspect import isfunction
from operator import attrgetter
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from bystander_moves.table import (
    MODULES,
    answering_module,
    became_a_package,
    moved_names_by_module,
    renamed_members_by_module,
)

MOVED_NAMES = moved_names_by_module()
RENAMED_MEMBERS = renamed_members_by_module()


class MovesFinder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if answering_module(name) != name:
            return ModuleSpec(name, AliasLoader())
        if name not in MOVED_NAMES and name not in RENAMED_MEMBERS:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = MovedNamesLoader(name, spec.origin)
        return spec


class AliasLoader(Loader):
    """Gives the very same module under its old name, so that classes and state exist only once."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MODULES[module.__name__])


class MovedNamesLoader(SourceFileLoader):
    """Loads a module as usual, and has it and its classes answer to the names that have left them."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if module.__name__ in MOVED_NAMES:
            vars(module)["__getattr__"] = partial(moved_attribute, module.__name__)
        for member in RENAMED_MEMBERS.get(module.__name__, []):
            owner = getattr(module, member.class_name)
            setattr(owner, member.released, alias_of(owner, member.current))


def alias_of(owner: type, name: str) -> object:
    """A second name for a class's method, or for whatever else its instances hold."""
    member = getattr(owner, name, None)
    return member if isfunction(member) else property(attrgetter(name))


def moved_attribute(module: str, name: str) -> Any:
    if name in MOVED_NAMES[module]:
        home, _, current = MOVED_NAMES[module][name].rpartition(".")
        return resolve_name(f"{home}:{current}")
    if became_a_package(module) and is_left_to_old_contents(module, name):
        contents = import_module(MODULES[module])
        if name == "__all__":  # for `import *`
            return [public for public in [*vars(contents), *MOVED_NAMES[module]] if not public.startswith("_")]
        return getattr(contents, name)
    raise AttributeError(f"module '{module}' has no attribute '{name}'")


def is_left_to_old_contents(package: str, name: str) -> bool:
    """Python asks a package for a module before it imports it, and tools ask for special names. Neither has moved."""
    if name.startswith("__"):
        return name == "__all__"
    return name.isidentifier() and find_spec(f"{package}.{name}") is None
