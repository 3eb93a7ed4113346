"""The pages between consent and the last one. Each rater's list is fixed at consent, and kept with their times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import Random
from typing import Literal, NotRequired, TypedDict

from annotation.instrument import Instrument, Question, Section
from annotation.models import Item, Study
from annotation.spec import AskedCheck, ComprehensionCheck, GoldCheck, InstructedCheck, ScreenerCheck
from surveys.checks import judge
from surveys.lookups import item_at
from surveys.models import Participant

Kind = Literal["screener", "instructions", "item", "demographics"]


class Page(TypedDict):
    kind: Kind
    item: NotRequired[int]  # its position in the study, which unlike its id is the same after a restore
    gold: NotRequired[str]  # the key of the check whose item this is
    attempt: NotRequired[int]  # at the comprehension checks, from the second on
    seconds: NotRequired[float]
    is_replaced: NotRequired[bool]  # skipped, or to be tried again: it no longer counts as a step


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

    @property
    def layout(self) -> Layout:
        return Layout(*(getattr(self, name) for name in Layout.__match_args__))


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
    """The form sends it back, so that a stale page is never filed under another item."""
    if "gold" in page:
        return f"item-0{page['gold'].encode().hex()}"  # the page's source must not give a gold item away
    number = page["item"] + 1 if "item" in page else page.get("attempt")
    return f"{page['kind']}-{number}" if number else page["kind"]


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


def current_layout(participant: Participant) -> Layout:
    spec, page = participant.study.spec, participant.pages[participant.steps_done]
    standing = [other for other in participant.pages if not other.get("is_replaced")]
    layout = Layout(page["kind"], standing.index(page) + 1, len(standing))
    if page["kind"] == "instructions":
        unsettled = [c.key for c in spec.checks_of(ComprehensionCheck) if judge(c, participant).passed is None]
        return replace(layout, check_keys=tuple(unsettled), is_retry="attempt" in page)
    if page["kind"] == "item":
        items = [other for other in standing if other["kind"] == "item"]
        due = spec.checks_of(InstructedCheck) if items.index(page) >= len(items) // 2 else []
        unasked = tuple(check.key for check in due if check.key not in participant.check_answers)
        return replace(layout, item_number=items.index(page) + 1, item_count=len(items), check_keys=unasked)
    return layout


def current_step(participant: Participant) -> Step:
    study, page = participant.study.in_language(participant.language), participant.pages[participant.steps_done]
    layout = current_layout(participant)
    gold = next((check for check in study.spec.checks_of(GoldCheck) if check.key == page.get("gold")), None)
    item = item_at(study.pk, page["item"]) if "item" in page else gold_item(gold) if gold else None
    item = item.in_language(study.language) if item else None
    sections = [shuffled(section, participant.token) for section in sections_of(study, layout.kind, layout.check_keys)]
    order = {q.key: [o.value for o in q.options] for section in sections for q in section.questions if q.shuffle}
    return Step(**vars(layout), name=name_of(page), sections=sections, item=item, gold=gold, option_order=order)


def gold_item(check: GoldCheck) -> Item:
    return Item(key=check.key, text=check.text, columns={name.casefold(): v for name, v in check.columns.items()})


def shuffled(section: Section, token: str) -> Section:
    def shuffle(question: Question) -> Question:
        # One order for a rater wherever the same options appear, so that they need learn it only once.
        rng = Random(" ".join([token, *(option.value for option in question.options)]))
        return replace(question, options=tuple(rng.sample(question.options, len(question.options))))

    return Section(section.title, [shuffle(q) if q.shuffle else q for q in section.questions])
