"""How raters are getting on: their pace, where they stop, how long they take and what that pays."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from statistics import median

from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast, Left

from annotation.models import Study
from surveys.fieldwork.progress import UNDER_WAY, UNFINISHED, count_without_outcome, participants, people_with_progress
from surveys.flow.pages import Page
from surveys.models import Participant

PAGE_NAMES = {"screener": "Screener", "instructions": "Instructions", "checks": "Checks", "demographics": "About you"}
LEAST_HOURLY_PAY = {"GBP": 6, "USD": 8}  # Prolific's floor
CURRENCY_SIGNS = {"GBP": "£", "USD": "$"}
HOURS_SHOWN = 12
RATERS_ON_A_PAGE = 200  # the console takes times and pages from the latest so many


@dataclass
class PageTraffic:
    name: str
    reached: int = 0
    dropped: int = 0  # stopped here, and ran out of time
    seconds: list[float] = field(default_factory=list)

    @property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None


@dataclass(frozen=True)
class Fieldwork:
    study: Study
    now: datetime
    under_way: int
    finishes: list[datetime]
    seconds: list[float]  # from consent to the end, of those who finished and have not left
    pages: list[PageTraffic]
    cohort: str | None = None
    latest: int | None = None  # set if the three lists are of only so many raters

    @property
    def median_minutes(self) -> float | None:
        return median(self.seconds) / 60 if self.seconds else None

    @property
    def hourly_pay(self) -> Decimal | None:
        reward = self.study.spec.recruitment.reward
        return round(reward * 60 / Decimal(self.median_minutes), 2) if reward and self.median_minutes else None

    @property
    def currency_sign(self) -> str:
        return CURRENCY_SIGNS[self.study.spec.recruitment.currency]

    @property
    def least_hourly_pay(self) -> int:
        return LEAST_HOURLY_PAY[self.study.spec.recruitment.currency]

    @cached_property
    def finished_in_last_hour(self) -> int:
        return self._finishers().filter(finished_at__gt=self.now - timedelta(hours=1)).count()

    @cached_property
    def finishes_by_hour(self) -> dict[datetime, int]:
        """The latest hours in which anyone finished."""
        # As text, such as "2026-01-13 15". On SQLite, `TruncHour` would call Python for every row.
        hour = Left(Cast("finished_at", TextField()), 13)
        hours = self._finishers().annotate(hour=hour).values_list("hour").annotate(Count("pk")).order_by("-hour")
        return {datetime.fromisoformat(f"{text}:00Z"): count for text, count in sorted(hours[:HOURS_SHOWN])}

    def _finishers(self) -> QuerySet[Participant]:
        staying = participants(self.study, self.cohort).filter(respondent__has_left=False)
        return staying.filter(outcome=Participant.Outcome.COMPLETED)


def fieldwork_of(study: Study, now: datetime, cohort: str | None = None, *, latest: int | None = None) -> Fieldwork:
    """Gathers the times and pages of the `latest` raters, or of all. As in the exports, whoever has left has none."""
    staying = people_with_progress(study, now).filter(has_left=False, participant__isnull=False)
    if cohort is not None:
        staying = staying.filter(cohort=cohort)
    columns = [f"participant__{name}" for name in ("pages", "steps_done", "consented_at", "finished_at")]
    rows = list(staying.order_by("-pk").values_list("progress", *columns)[:latest])
    traffic: dict[str, PageTraffic] = {}
    finishes, seconds = [], []
    item_name = study.item_name
    for progress, pages, steps_done, consented_at, finished_at in reversed(rows):
        if finished_at and not study.spec.is_panel:  # a panelist works over days, so the time between says nothing
            finishes.append(finished_at)
            seconds.append((finished_at - consented_at).total_seconds())
        add_traffic(traffic, names_of_pages(item_name, pages), pages, steps_done, progress)
    under_way = count_without_outcome(study, now, cohort)[UNDER_WAY]
    latest = latest if len(rows) == latest else None
    return Fieldwork(study, now, under_way, finishes, seconds, list(traffic.values()), cohort, latest)


def add_traffic(traffic: dict[str, PageTraffic], names: list[str], pages: list[Page], done: int, progress: str) -> None:
    """Adds one rater's pages to `traffic`. `done` is how many of them they have sent."""
    shown = done + 1 if progress in (UNDER_WAY, UNFINISHED) else done
    for step, (name, page) in enumerate(zip(names, pages, strict=True)):
        if name not in traffic:
            traffic[name] = PageTraffic(name)
        if step < shown and not page.get("is_replaced"):
            traffic[name].reached += 1
            if step == done and progress == UNFINISHED:
                traffic[name].dropped += 1
            if "seconds" in page:
                traffic[name].seconds.append(page["seconds"])


def page_names(study: Study, pages: list[Page]) -> list[str]:
    return names_of_pages(study.item_name, pages)


def names_of_pages(item_name: str, pages: list[Page]) -> list[str]:
    """Names each page. One that was skipped, or tried again, shares its name with the one that took its place."""
    names = []
    number = 1
    for page in pages:
        names.append(PAGE_NAMES.get(page["kind"], f"{item_name} {number}"))
        if page["kind"] == "item" and not page.get("is_replaced"):
            number += 1
    return names
