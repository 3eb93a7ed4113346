"""How raters are getting on: their pace, where they stop, how long they take and what that pays."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from statistics import median
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from annotation.models import Study
from surveys.models import Participant
from surveys.pages import Page
from surveys.progress import UNDER_WAY, UNFINISHED, participants_with_progress

PAGE_NAMES = {"screener": "Screener", "instructions": "Instructions", "checks": "Checks", "demographics": "About you"}
LEAST_HOURLY_PAY = {"GBP": 6, "USD": 8}  # Prolific's floor
CURRENCY_SIGNS = {"GBP": "£", "USD": "$"}
HOURS_SHOWN = 12
RATERS_TIMED = 1_000  # a page's median time is that of the latest raters

Route = tuple[str, int, str]  # a participant's pages as JSON, the steps that they have done, and their progress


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
    finishes: list[datetime]  # earliest first
    seconds: list[float]  # from consent to the end, of everyone who finished and has not left
    pages: list[PageTraffic]

    @cached_property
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

    @property
    def finished_in_last_hour(self) -> int:
        return len(self.finishes) - bisect_right(self.finishes, self.now - timedelta(hours=1))

    @property
    def finishes_by_hour(self) -> dict[datetime, int]:
        """The latest hours in which anyone finished."""
        hours: dict[datetime, int] = {}
        end = len(self.finishes)
        while end and len(hours) < HOURS_SHOWN:
            hour = self.finishes[end - 1].replace(minute=0, second=0, microsecond=0)
            start = bisect_left(self.finishes, hour)
            hours[hour], end = end - start, start
        return dict(reversed(hours.items()))


def fieldwork_of(study: Study, now: datetime, cohort: str | None = None, *, with_pages: bool = True) -> Fieldwork:
    """Of someone who withdrew or returned, no time and no page is counted, just as none is exported."""
    staying = participants_with_progress(study, now).filter(respondent__has_left=False)
    if cohort is not None:
        staying = staying.filter(respondent__cohort=cohort)
    finishes, seconds = [], []
    times = staying.exclude(finished_at=None).values_list(as_text("consented_at"), as_text("finished_at"))
    for consented, finished in times:
        finishes.append(read_time(finished))
        seconds.append((finishes[-1] - read_time(consented)).total_seconds())
    under_way = staying.filter(outcome="", progress=UNDER_WAY).count()
    return Fieldwork(study, now, under_way, sorted(finishes), seconds, traffic_of(study, staying) if with_pages else [])


def as_text(column: str) -> Cast:
    """Django's converters for times and JSON would take most of a large study's page view."""
    return Cast(column, TextField())


def read_time(text: str) -> datetime:
    """It is in UTC, which PostgreSQL says and SQLite does not."""
    return datetime.fromisoformat(text.removesuffix("+00") + "Z")


def traffic_of(study: Study, participants: QuerySet[Participant, Any]) -> list[PageTraffic]:
    rows = list(participants.order_by("pk").values_list(as_text("pages"), "steps_done", "progress"))
    traffic: dict[str, PageTraffic] = {}
    for (text, steps_done, progress), raters in count_routes(rows).items():
        pages = from_json(text)
        shown = steps_done + (progress in (UNDER_WAY, UNFINISHED))
        for step, (name, page) in enumerate(zip(page_names(study, pages), pages, strict=True)):
            row = traffic.setdefault(name, PageTraffic(name))
            if step < shown and not page.get("is_replaced"):
                row.reached += raters
                if step == steps_done and progress == UNFINISHED:
                    row.dropped += raters
    for text, _, _ in rows[-RATERS_TIMED:]:
        pages = from_json(text)
        for name, page in zip(page_names(study, pages), pages, strict=True):
            if "seconds" in page and not page.get("is_replaced"):
                traffic[name].seconds.append(page["seconds"])
    return list(traffic.values())


def count_routes(rows: list[Route]) -> Counter[Route]:
    """Raters whose pages differ only in item numbers and times went one way, so the first stands for them all."""
    firsts: dict[tuple[bytes, int, str], Route] = {}
    routes = []
    for row in rows:
        text, steps_done, progress = row
        without_numbers = text.encode().translate(None, b"0123456789.")
        routes.append(firsts.setdefault((without_numbers, steps_done, progress), row))
    return Counter(routes)


def page_names(study: Study, pages: list[Page]) -> list[str]:
    """A page that was skipped, or tried again, shares its name with the one that took its place."""
    names, number = [], 1
    for page in pages:
        names.append(PAGE_NAMES.get(page["kind"], f"{study.item_name} {number}"))
        number += page["kind"] == "item" and not page.get("is_replaced")
    return names
