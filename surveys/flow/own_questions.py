"""A page's questions as one rater gets them: with the item's own options, the pair's sides, and their own shuffle."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from random import Random

from annotation.models import Item, Study
from annotation.questions.instrument import Section, questions_in
from annotation.questions.question import Question
from annotation.questions.variables import Answers


def has_random_sides(study: Study) -> bool:
    """Only a preference stores the sides. Without one they stay put, or nobody could tell later which was A."""
    return any(question.compares_pair for question in study.instrument.questions)


def sides_for(study: Study, item: Item | None, token: str) -> tuple[str, ...]:
    """The left and the right column of the pair, the same whenever this rater meets this item."""
    pair = tuple(study.spec.pair) if item else ()
    if not (item and pair and has_random_sides(study)):
        return pair
    is_swapped = sha256(f"sides {token} {item.key}".encode()).digest()[0] % 2
    return pair[::-1] if is_swapped else pair


def are_alike_for_all(sections: Sequence[Section]) -> bool:
    """Whether every rater gets these questions as they are on every item, but for the words that are piped in."""
    return not any(
        question.shuffle or question.options_from or question.compares_pair for question in questions_in(sections)
    )


def sections_for(sections: list[Section], item: Item | None, sides: Sequence[str], token: str) -> list[Section]:
    """`item` must be in the language of `sections`."""
    if are_alike_for_all(sections):
        return sections
    if item:
        sections = with_own_options(sections, item.piped_values)
    if sides:
        sections = changed(sections, lambda question: question.with_sides(sides))
    return [with_shuffled_options(section, token) for section in sections]


def changed(sections: Sequence[Section], change: Callable[[Question], Question | None]) -> list[Section]:
    """The sections with each question changed in turn, or left out if `change` gives None."""
    kept = [Section(section.title, list(filter(None, map(change, section.questions)))) for section in sections]
    return [section for section in kept if section.questions]


def with_own_options(sections: Sequence[Section], piped: Mapping[str, str]) -> list[Section]:
    """A `show_if` names only options that this item has. A question that no answer could bring up is left out."""
    asked: dict[str, Question] = {}

    def for_item(question: Question) -> Question | None:
        conditions = []
        for condition in question.show_if:
            looked_at = asked.get(condition.key)
            if looked_at and looked_at.options_from:
                offered = [option.value for option in looked_at.options if option.value in condition.values]
                conditions.append(looked_at.condition_on(offered))
            else:
                conditions.append(condition)
            if not looked_at or not conditions[-1].options:
                return None
        asked[question.key] = replace(question.for_item(piped), show_if=tuple(conditions))
        return asked[question.key]

    return changed(sections, for_item)


def given_earlier_page(sections: Sequence[Section], earlier: Answers) -> list[Section]:
    """Settles each `show_if` that looks at an earlier page: it is dropped if it is met, and its question if not."""
    on_page: set[str] = set()

    def settled(question: Question) -> Question | None:
        if not all(condition.key in on_page or condition.is_met(earlier) for condition in question.show_if):
            return None
        on_page.add(question.key)
        return replace(question, show_if=tuple(one for one in question.show_if if one.key in on_page))

    return changed(sections, settled)


def with_shuffled_options(section: Section, token: str) -> Section:
    def shuffle(question: Question) -> Question:
        if not question.shuffle:
            return question
        # One order for a rater wherever the same options appear, so that they need learn it only once.
        rng = Random(" ".join([token, *(option.value for option in question.options)]))
        return replace(question, options=tuple(rng.sample(question.options, len(question.options))))

    return Section(section.title, [shuffle(question) for question in section.questions])


def shuffled_orders(sections: Sequence[Section], sides: Sequence[str] = ()) -> dict[str, list[str]]:
    """By key, the values of each shuffled question in the order shown, and the `sides` for each preference."""
    orders = {}
    for question in questions_in(sections):
        if question.compares_pair:
            orders[question.key] = list(sides)
        elif question.shuffle:
            orders[question.key] = [option.value for option in question.options]
    return orders
