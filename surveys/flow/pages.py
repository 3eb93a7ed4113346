"""The pages between consent and the last one. Each rater's list is fixed at consent, and kept with their times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import Random
from typing import Literal, NotRequired, TypedDict

from django.utils.crypto import salted_hmac

from annotation.models import Item, Study
from annotation.questions.instrument import Instrument, Question, Section
from annotation.spec import AskedCheck, ComprehensionCheck, GoldCheck, InstructedCheck, ScreenerCheck
from surveys.checks.verdicts import judge
from surveys.flow.queries import item_at
from surveys.models import Participant

Kind = Literal["screener", "instructions", "item", "checks", "demographics"]


class Page(TypedDict):
    kind: Kind
    item: NotRequired[int]  # its position in the study, which unlike its id is the same after a restore
    gold: NotRequired[str]  # the key of the check whose item this is
    attempt: NotRequired[int]  # at the comprehension checks, from the second on
    seconds: NotRequired[float]
    is_replaced: NotRequired[bool]  # skipped, or to be tried again: it no longer counts as a step
    checks: NotRequired[list[str]]  # the keys of those that were answered on it


@dataclass(frozen=True)
class Layout:
    """All that shapes a page, apart from its item and the order of its options."""

    kind: Kind
    number: int
    count: int
    item_number: int = 0
    item_count: int = 0
    check_keys: tuple[str, ...] = ()
    is_retry: bool = False


@dataclass(frozen=True, kw_only=True)
class Step(Layout):
    """One rater's page, ready to show."""

    name: str
    sections: list[Section]
    item: Item | None = None
    gold: GoldCheck | None = None
    option_order: dict[str, list[str]] = field(default_factory=dict)
    index: int = 0  # among the rater's pages
    is_skipped: bool = False

    @property
    def layout(self) -> Layout:
        return Layout(*(getattr(self, name) for name in Layout.__match_args__))

    @property
    def piped_values(self) -> dict[str, str]:
        return self.item.piped_values if self.item else {}


def plan_pages(study: Study, items: Sequence[Item], rng: Random) -> list[Page]:
    spec = study.spec
    pages = [Page(kind="item", item=item.position) for item in items]
    for check in spec.checks_of(GoldCheck):
        pages.insert(rng.randint(0, len(pages)), Page(kind="item", gold=check.key))
    if spec.instructions or spec.checks_of(ComprehensionCheck):
        pages.insert(0, Page(kind="instructions"))
    if spec.checks_of(ScreenerCheck):
        pages.insert(0, Page(kind="screener"))
    if sections_of(study, "demographics"):
        pages.append(Page(kind="demographics"))
    return pages


def name_of(page: Page) -> str:
    """What tells a page from the rater's others."""
    if "gold" in page:
        return f"item-0{page['gold'].encode().hex()}"
    number = page["item"] + 1 if "item" in page else page.get("attempt")
    return f"{page['kind']}-{number}" if number else page["kind"]


def form_name(page: Page, token: str) -> str:
    """The form sends it back, so that a stale page is never filed under another item. It gives no gold item away."""
    if page["kind"] != "item":
        return name_of(page)
    return "item-" + salted_hmac("rater page", f"{token} {name_of(page)}").hexdigest()[:16]


def index_of_form(participant: Participant, name: str) -> int | None:
    """Which of the pages that they have reached a form is from. One that an earlier version showed has a plain name."""
    reached = participant.pages[: participant.steps_done + (not participant.outcome)]
    for index in reversed(range(len(reached))):
        if name in (form_name(reached[index], participant.token), name_of(reached[index])):
            return index
    return None


def is_skipped(page: Page) -> bool:
    return page["kind"] == "item" and page.get("is_replaced", False)


def sections_of(study: Study, kind: Kind, check_keys: tuple[str, ...] = ()) -> list[Section]:
    return compile_sections(study.spec_json, study.language, kind, check_keys)


@lru_cache(maxsize=256)
def compile_sections(spec_json: str, language: str, kind: Kind, check_keys: tuple[str, ...]) -> list[Section]:
    study = Study(spec_json=spec_json).in_language(language)
    if kind in ("screener", "demographics"):
        screened = {check.question for check in study.spec.checks_of(ScreenerCheck)}
        return Instrument([q for q in study.spec.demographics if (q.key in screened) == (kind == "screener")]).sections
    asked = Instrument([check.as_question() for check in study.spec.checks_of(AskedCheck) if check.key in check_keys])
    return (study.instrument.sections if kind == "item" else []) + asked.sections


def unasked_checks(participant: Participant) -> tuple[str, ...]:
    instructed = participant.study.spec.checks_of(InstructedCheck)
    return tuple(check.key for check in instructed if check.key not in participant.check_answers)


def checks_due(participant: Participant, layout: Layout) -> tuple[str, ...]:
    if layout.kind == "instructions":
        comprehension = participant.study.spec.checks_of(ComprehensionCheck)
        return tuple(check.key for check in comprehension if judge(check, participant).passed is None)
    is_past_halfway = layout.kind == "item" and layout.item_number > layout.item_count // 2
    return unasked_checks(participant) if is_past_halfway or layout.kind == "checks" else ()


def layout_at(participant: Participant, index: int) -> Layout:
    page = participant.pages[index]
    before = [other["kind"] for other in participant.pages[:index] if not other.get("is_replaced")]
    kinds = [other["kind"] for other in participant.pages if not other.get("is_replaced")]
    layout = Layout(page["kind"], min(len(before) + 1, len(kinds)), len(kinds), is_retry="attempt" in page)
    if page["kind"] == "item":
        layout = replace(layout, item_number=before.count("item") + 1, item_count=kinds.count("item"))
    if index < participant.steps_done:
        return replace(layout, check_keys=tuple(page.get("checks", ())))
    return replace(layout, check_keys=checks_due(participant, layout))


def current_layout(participant: Participant) -> Layout:
    return layout_at(participant, participant.steps_done)


def step_at(participant: Participant, index: int) -> Step:
    """The current page, or one that they have left."""
    study, page = participant.study.in_language(participant.language), participant.pages[index]
    layout = layout_at(participant, index)
    gold = next((check for check in study.spec.checks_of(GoldCheck) if check.key == page.get("gold")), None)
    item = item_at(study.pk, page["item"]) if "item" in page else gold_item(gold) if gold else None
    sections = [shuffled(section, participant.token) for section in sections_of(study, layout.kind, layout.check_keys)]
    order = {q.key: [o.value for o in q.options] for section in sections for q in section.questions if q.shuffle}
    return Step(
        **vars(layout),
        name=form_name(page, participant.token),
        index=index,
        is_skipped=is_skipped(page),
        sections=sections,
        item=item.in_language(study.language) if item else None,
        gold=gold,
        option_order=order,
    )


def current_step(participant: Participant) -> Step:
    return step_at(participant, participant.steps_done)


def gold_item(check: GoldCheck) -> Item:
    return Item(key=check.key, text=check.text, columns={name.casefold(): v for name, v in check.columns.items()})


def shuffled(section: Section, token: str) -> Section:
    def shuffle(question: Question) -> Question:
        # One order for a rater wherever the same options appear, so that they need learn it only once.
        rng = Random(" ".join([token, *(option.value for option in question.options)]))
        return replace(question, options=tuple(rng.sample(question.options, len(question.options))))

    return Section(section.title, [shuffle(q) if q.shuffle else q for q in section.questions])
