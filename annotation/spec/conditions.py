"""A condition is one level of each factor in a study's `between`. Without that key, there is just the empty one."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Protocol, TypeVar

from annotation.spec.study import StudySpec

Condition = tuple[str, ...]


class HasColumns(Protocol):
    @property
    def columns(self) -> Mapping[str, str]: ...


SomeItem = TypeVar("SomeItem", bound=HasColumns)


def all_conditions(spec: StudySpec) -> list[Condition]:
    return list(product(*(spec.factors[name] for name in spec.between)))


def condition_of(spec: StudySpec, item: HasColumns) -> Condition:
    """The item must be as it is stored: `Item.in_language` may translate its levels."""
    return tuple(item.columns[name] for name in spec.between)


def by_condition(spec: StudySpec, items: Iterable[SomeItem]) -> dict[Condition, list[SomeItem]]:
    """The items of each condition that has any."""
    groups: dict[Condition, list[SomeItem]] = {}
    for item in items:
        groups.setdefault(condition_of(spec, item), []).append(item)
    return groups


def condition_label(spec: StudySpec, condition: Condition) -> str:
    """As in `harm=means, actor=man`."""
    return ", ".join(f"{name}={level}" for name, level in zip(spec.between, condition, strict=True))
