"""Looks names up in the table of moves."""

import tomllib
from importlib.resources import files
from typing import NamedTuple

TABLE = tomllib.loads(files(__package__).joinpath("moves.toml").read_text(encoding="utf-8"))
MODULES: dict[str, str] = TABLE["modules"]
NAMES: dict[str, str] = TABLE["names"]
MEMBERS: dict[str, str] = TABLE["members"]


class RenamedMember(NamedTuple):
    class_name: str
    released: str
    current: str


def became_a_package(module: str) -> bool:
    """Whether a module moved into a new package of its own name, as `annotation.jobs` did."""
    return MODULES.get(module, "").startswith(f"{module}.")


def answering_module(released_module: str) -> str:
    """The module that an import of a released one gives today."""
    return released_module if became_a_package(released_module) else MODULES.get(released_module, released_module)


def moved_names_by_module() -> dict[str, dict[str, str]]:
    """For each of today's modules, the names that it answers to without defining them, and where each now is."""
    moved: dict[str, dict[str, str]] = {module: {} for module in MODULES if became_a_package(module)}
    for released, current in NAMES.items():
        module, _, name = released.rpartition(".")
        moved.setdefault(answering_module(module), {})[name] = current
    return moved


def renamed_members_by_module() -> dict[str, list[RenamedMember]]:
    renamed: dict[str, list[RenamedMember]] = {}
    for full_name, current in MEMBERS.items():
        module, owner, released = full_name.rsplit(".", 2)
        renamed.setdefault(module, []).append(RenamedMember(owner, released, current))
    return renamed


def released_name(current: str) -> str:
    """The dotted name that a function or class was released under, for storing where it must never change."""
    for released, moved_to in NAMES.items():
        if moved_to == current:
            return released
    module, _, name = current.rpartition(".")
    for released, moved_to in MODULES.items():
        if moved_to == module:
            return f"{released}.{name}"
    return current
