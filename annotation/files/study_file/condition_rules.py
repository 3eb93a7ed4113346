"""Rules on the items of a study that has `between`: its conditions may differ in their level, and in nothing else."""

from collections.abc import Iterator, Sequence
from itertools import product

from annotation.errors import counted, quote
from annotation.files.study_file.items import ItemRow
from annotation.files.study_file.shape import Problem
from annotation.spec import StudySpec
from annotation.spec.conditions import Condition, by_condition, condition_label


def condition_problems(spec: StudySpec, items: Sequence[ItemRow]) -> Iterator[Problem]:
    if not can_be_grouped(spec, items):
        return
    scenarios = scenarios_by_condition(spec, items)
    # Lazily, since a few factors can make more combinations than there are items.
    combinations = product(*(spec.factors[name] for name in spec.between))
    empty = next((condition for condition in combinations if condition not in scenarios), None)
    if empty:
        yield ("between",), f"no item has {named(spec, empty)}, so its raters would have nothing to answer."
        return
    smallest, largest = min(scenarios, key=scenarios.__getitem__), max(scenarios, key=scenarios.__getitem__)
    fewest, most = scenarios[smallest], min(scenarios[largest], spec.items_per_rater)
    if fewest < most and not spec.is_panel:
        yield (
            ("between",),
            f"{named(spec, smallest)} has too few items: its raters would get {fewest:,}, twins aside, and those of "
            f"{named(spec, largest)} {most:,}. Add items to it, or set items_per_rater to {fewest:,}.",
        )


def condition_warnings(spec: StudySpec, items: Sequence[ItemRow]) -> Iterator[Problem]:
    if spec.is_panel or not can_be_grouped(spec, items):
        return
    most = max(scenarios_by_condition(spec, items).values())
    in_study = count_scenarios(items)  # `fieldwork_warnings` speaks if the whole study is too small
    if "items_per_rater" in spec.model_fields_set and most < spec.items_per_rater and most < in_study:
        yield (
            ("items_per_rater",),
            f"is {spec.items_per_rater:,}, but a rater meets one condition, which has only "
            f"{counted(most, 'item')}, twins aside. Each rater will get {most:,}.",
        )
    sizes = {condition: len(members) for condition, members in by_condition(spec, items).items()}
    smallest, largest = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
    if sizes[smallest] < sizes[largest]:
        yield (
            ("between",),
            f"{named(spec, smallest)} has {counted(sizes[smallest], 'item')} and {named(spec, largest)} has "
            f"{sizes[largest]:,}. The smaller fills first, so the last raters will not be assigned at random.",
        )


def can_be_grouped(spec: StudySpec, items: Sequence[ItemRow]) -> bool:
    """Whether there are conditions to check. Other rules report an unknown factor or level."""
    if not spec.between or not items or not set(spec.between) <= set(spec.factors):
        return False
    return all(item.columns.get(name) in spec.factors[name] for item in items for name in spec.between)


def scenarios_by_condition(spec: StudySpec, items: Sequence[ItemRow]) -> dict[Condition, int]:
    return {condition: count_scenarios(members) for condition, members in by_condition(spec, items).items()}


def count_scenarios(items: Sequence[ItemRow]) -> int:
    return len({item.scenario or position for position, item in enumerate(items)})


def named(spec: StudySpec, condition: Condition) -> str:
    return quote(condition_label(spec, condition))
