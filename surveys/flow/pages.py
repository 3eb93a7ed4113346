"""The pages between consent and the last one. Each rater's list is fixed at consent, and kept with their times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import Random
from typing import Literal, NotRequired, TypedDict

from django.utils.crypto import salted_hmac

from annotation.models import Item, Study
from annotation.questions.instrument import Instrument, Section, questions_in
from annotation.spec import Check
from surveys.checks.check_verdicts import verdict_of
from surveys.flow.languages import worded_in
from surveys.flow.own_questions import (
    changed,
    given_earlier_page,
    sections_for,
    shuffled_orders,
    sides_for,
    with_shuffled_options,  # noqa: F401 (it was released here)
)
from surveys.flow.queries import item_at
from surveys.models import Participant

Kind = Literal["screener", "instructions", "item", "checks", "demographics"]


class Page(TypedDict):
    """One entry of `Participant.pages`."""

    kind: Kind
    item: NotRequired[int]  # its position in the study, which unlike its id is the same after a restore
    gold: NotRequired[str]  # the key of the check whose item this is
    attempt: NotRequired[int]  # at the comprehension checks, from the second on
    seconds: NotRequired[float]
    is_replaced: NotRequired[bool]  # skipped, or to be tried again: it no longer counts as a step
    checks: NotRequired[list[str]]  # the keys of those that were answered on it


@dataclass(frozen=True)
class PageLayout:
    """All that shapes a page, apart from its item and the order of its options."""

    kind: Kind
    number: int
    count: int
    item_number: int = 0
    item_count: int = 0
    check_keys: tuple[str, ...] = ()
    is_retry: bool = False


@dataclass(frozen=True, kw_only=True)
class Step(PageLayout):
    """One rater's page, ready to show."""

    name: str
    sections: list[Section]
    item: Item | None = None
    gold: Check | None = None  # the check whose item this is
    option_order: dict[str, list[str]] = field(default_factory=dict)
    index: int = 0  # among the rater's pages
    is_skipped: bool = False
    sides: tuple[str, ...] = ()  # the left and the right column of its item's pair

    @property
    def layout(self) -> PageLayout:
        return PageLayout(*(getattr(self, name) for name in PageLayout.__match_args__))

    @property
    def shown_checks(self) -> tuple[str, ...]:
        """The keys of the checks whose question or item is on the page."""
        return (*self.check_keys, self.gold.key) if self.gold else self.check_keys

    @property
    def piped_values(self) -> dict[str, str]:
        return self.item.piped_values if self.item else {}


def plan_pages(study: Study, items: Sequence[Item], rng: Random) -> list[Page]:
    """List the pages of a rater who was dealt `items`. A check's item goes in at a random place."""
    spec = study.spec
    pages = [Page(kind="item", item=item.position) for item in items]
    for check in spec.checks:
        if check.extra_item:
            pages.insert(rng.randint(0, len(pages)), Page(kind="item", gold=check.key))
    if spec.instructions or checks_asked_on(study, "instructions"):
        pages.insert(0, Page(kind="instructions"))
    if any(check.screening_question for check in spec.checks):
        pages.insert(0, Page(kind="screener"))
    if sections_of(study, "demographics"):
        pages.append(Page(kind="demographics"))
    return pages


def name_of(page: Page) -> str:
    """A name that tells a page from the rater's others."""
    if "gold" in page:
        return f"item-0{page['gold'].encode().hex()}"
    number = page["item"] + 1 if "item" in page else page.get("attempt")
    return f"{page['kind']}-{number}" if number else page["kind"]


def form_name(page: Page, token: str) -> str:
    """The name that a page's form sends back, so that it is never filed under another item. It hides a gold item."""
    if page["kind"] != "item":
        return name_of(page)
    return "item-" + salted_hmac("rater page", f"{token} {name_of(page)}").hexdigest()[:16]


def pages_reached(participant: Participant) -> list[Page]:
    """Those that they have left, and the current one."""
    pages: list[Page] = participant.pages
    return pages[: participant.steps_done if participant.outcome else participant.steps_done + 1]


def index_of_form(participant: Participant, name: str) -> int | None:
    """Which of the pages that they have reached a form is from. One that an earlier version showed has a plain name."""
    reached = pages_reached(participant)
    for index in reversed(range(len(reached))):
        if name in (form_name(reached[index], participant.token), name_of(reached[index])):
            return index
    return None


def is_skipped(page: Page) -> bool:
    return page["kind"] == "item" and page.get("is_replaced", False)


def sections_of(study: Study, kind: Kind, check_keys: tuple[str, ...] = ()) -> list[Section]:
    """The questions on a page of this kind, in the study's language, with those of the named checks."""
    return compile_sections(study.spec_json, study.language, kind, check_keys)


@lru_cache(maxsize=256)
def compile_sections(spec_json: str, language: str, kind: Kind, check_keys: tuple[str, ...]) -> list[Section]:
    study = Study(spec_json=spec_json).in_language(language)
    if kind in ("screener", "demographics"):
        screening = {check.screening_question for check in study.spec.checks}
        on_page = [one for one in study.spec.demographics if (one.key in screening) == (kind == "screener")]
        in_whole = {question.key: question for question in study.demographics.questions}  # `show_if` spans both pages
        return changed(Instrument(on_page).sections, lambda question: in_whole[question.key])
    of_checks = Instrument([check.as_question() for check in study.spec.checks if check.key in check_keys]).sections
    return study.instrument.sections + of_checks if kind == "item" else of_checks


def checks_asked_on(study: Study, kind: Kind) -> list[Check]:
    return [check for check in study.spec.checks if check.asked_on == kind]


def unasked_checks(participant: Participant) -> tuple[str, ...]:
    """The keys of the checks that belong among an item's questions, and that the rater has yet to answer."""
    checks = checks_asked_on(participant.study, "item")
    return tuple(check.key for check in checks if check.key not in participant.check_answers)


def open_instruction_checks(participant: Participant) -> tuple[str, ...]:
    """The keys of the checks under the instructions at which the rater is owed a try."""
    checks = checks_asked_on(participant.study, "instructions")
    return tuple(check.key for check in checks if verdict_of(check, participant).is_open)


def checks_due(participant: Participant, layout: PageLayout) -> tuple[str, ...]:
    """The keys of the checks to ask on the rater's current page."""
    if layout.kind == "instructions":
        return open_instruction_checks(participant)
    is_past_halfway = layout.kind == "item" and layout.item_number > layout.item_count // 2
    return unasked_checks(participant) if is_past_halfway or layout.kind == "checks" else ()


def kinds_of_steps(pages: Sequence[Page]) -> list[Kind]:
    return [page["kind"] for page in pages if not page.get("is_replaced")]


def layout_at(participant: Participant, index: int) -> PageLayout:
    page = participant.pages[index]
    before, kinds = kinds_of_steps(participant.pages[:index]), kinds_of_steps(participant.pages)
    layout = PageLayout(page["kind"], min(len(before) + 1, len(kinds)), len(kinds), is_retry="attempt" in page)
    if page["kind"] == "item":
        layout = replace(layout, item_number=before.count("item") + 1, item_count=kinds.count("item"))
    if index < participant.steps_done:
        return replace(layout, check_keys=tuple(page.get("checks", ())))
    return replace(layout, check_keys=checks_due(participant, layout))


def step_at(participant: Participant, index: int) -> Step:
    """Make a rater's page ready to show: the current one, or one that they have left."""
    study, page = worded_in(participant.study, participant.language), participant.pages[index]
    layout = layout_at(participant, index)
    gold, item = None, None
    if "item" in page:
        item = item_at(study.pk, page["item"])
    elif "gold" in page:
        gold = next((check for check in study.spec.checks if check.key == page["gold"]), None)
        item = gold_item(gold) if gold else None
    item = item.in_language(study.language) if item else None
    sides = sides_for(study, item, participant.token)
    if layout.kind == "demographics":
        sections = demographics_for(study, participant)
    else:
        sections = sections_of(study, layout.kind, layout.check_keys)
    sections = sections_for(sections, item, sides, participant.token)
    return Step(
        **vars(layout),
        name=form_name(page, participant.token),
        index=index,
        is_skipped=is_skipped(page),
        sections=sections,
        item=item,
        gold=gold,
        option_order=shuffled_orders(sections, sides),
        sides=sides,
    )


def demographics_for(study: Study, participant: Participant) -> list[Section]:
    """The last page's questions, less those that the rater's answers to the screener rule out."""
    sections = sections_of(study, "demographics")
    has_conditions = any(question.show_if for question in questions_in(sections))
    if not has_conditions or participant.pk is None:  # a preview stores no answers, so it shows every question
        return sections
    screener = {variable.key for one in questions_in(sections_of(study, "screener")) for variable in one.variables}
    earlier = {key: answer for key, answer in participant.respondent.demographics.items() if key in screener}
    return given_earlier_page(sections, earlier)


def current_step(participant: Participant) -> Step:
    return step_at(participant, participant.steps_done)


def gold_item(check: Check) -> Item:
    """The item that a check adds to a rater's own. It is never saved."""
    extra = check.extra_item
    assert extra
    return Item(key=check.key, text=extra.text, columns=extra.columns)
