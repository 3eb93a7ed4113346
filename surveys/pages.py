"""The pages between consent and the last one. Each rater's list is fixed at consent, and kept with their times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Literal, NotRequired, TypedDict

from annotation.instrument import Instrument, Question, Section
from annotation.models import Item, Study
from annotation.spec import AskedCheck, ComprehensionCheck, GoldCheck, InstructedCheck, ScreenerCheck
from surveys.checks import judge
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
class Step:
    """One page, ready to show."""

    name: str
    kind: Kind
    number: int
    count: int
    sections: list[Section]
    item: Item | None = None
    item_number: int = 0
    item_count: int = 0
    gold: GoldCheck | None = None
    checks: Sequence[AskedCheck] = ()
    is_retry: bool = False
    option_order: dict[str, list[str]] = field(default_factory=dict)


def plan_pages(study: Study, items: Sequence[Item], rng: Random) -> list[Page]:
    spec = study.spec
    pages = [Page(kind="item", item=item.position) for item in items]
    for check in spec.checks_of(GoldCheck):
        pages.insert(rng.randint(0, len(pages)), Page(kind="item", gold=check.key))
    if spec.instructions or spec.checks_of(ComprehensionCheck):
        pages.insert(0, Page(kind="instructions"))
    if spec.checks_of(ScreenerCheck):
        pages.insert(0, Page(kind="screener"))
    if about_them(study, screening=False):
        pages.append(Page(kind="demographics"))
    return pages


def name_of(page: Page) -> str:
    """The form sends it back, so that a stale page is never filed under another item."""
    if "gold" in page:
        return f"item-0{page['gold'].encode().hex()}"  # the page's source must not give a gold item away
    number = page["item"] + 1 if "item" in page else page.get("attempt")
    return f"{page['kind']}-{number}" if number else page["kind"]


def about_them(study: Study, *, screening: bool) -> list[Section]:
    """The demographic questions that decide who may take part, or all the others."""
    screened = {check.question for check in study.spec.checks_of(ScreenerCheck)}
    return Instrument([spec for spec in study.spec.demographics if (spec.key in screened) == screening]).sections


def current_step(participant: Participant) -> Step:
    study = participant.study.in_language(participant.language)
    pages: list[Page] = participant.pages
    page = pages[participant.steps_done]
    standing = [other for other in pages if not other.get("is_replaced")]
    step = Step(name_of(page), page["kind"], standing.index(page) + 1, len(standing), [])
    if page["kind"] == "item":
        step = with_item(step, study, page, [other for other in standing if other["kind"] == "item"])
        if step.item_number > step.item_count // 2:
            unasked = [c for c in study.spec.checks_of(InstructedCheck) if c.key not in participant.check_answers]
            step = replace(step, checks=unasked)
    elif page["kind"] == "instructions":
        unsettled = [c for c in study.spec.checks_of(ComprehensionCheck) if judge(c, participant).passed is None]
        step = replace(step, checks=unsettled, is_retry="attempt" in page)
    else:
        step = replace(step, sections=about_them(study, screening=page["kind"] == "screener"))
    sections = [shuffled(section, participant.token) for section in step.sections]
    order = {q.key: [o.value for o in q.options] for section in sections for q in section.questions if q.shuffle}
    asked = Instrument([check.as_question() for check in step.checks]).sections
    return replace(step, sections=sections + asked, option_order=order)


def with_item(step: Step, study: Study, page: Page, item_pages: list[Page]) -> Step:
    gold = next((check for check in study.spec.checks_of(GoldCheck) if check.key == page.get("gold")), None)
    return replace(
        step,
        sections=study.instrument.sections,
        item=gold_item(gold) if gold else study.items.get(position=page["item"]).in_language(study.language),
        item_number=item_pages.index(page) + 1,
        item_count=len(item_pages),
        gold=gold,
    )


def gold_item(check: GoldCheck) -> Item:
    return Item(key=check.key, text=check.text, columns={name.casefold(): v for name, v in check.columns.items()})


def shuffled(section: Section, token: str) -> Section:
    def shuffle(question: Question) -> Question:
        # One order for a rater wherever the same options appear, so that they need learn it only once.
        rng = Random(" ".join([token, *(option.value for option in question.options)]))
        return replace(question, options=tuple(rng.sample(question.options, len(question.options))))

    return Section(section.title, [shuffle(q) if q.shuffle else q for q in section.questions])
