"""How raters are getting on: their pace, where they stop, how long they take and what that pays."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from statistics import median

from annotation.models import Study
from surveys.pages import Page

PAGE_NAMES = {"screener": "Screener", "instructions": "Instructions", "demographics": "About you"}
LEAST_HOURLY_PAY = {"GBP": 6, "USD": 8}  # Prolific's floor
CURRENCY_SIGNS = {"GBP": "£", "USD": "$"}
HOURS_SHOWN = 12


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
    seconds: list[float]  # from consent to the end, of everyone who finished
    pages: list[PageTraffic]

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

    @property
    def finished_in_last_hour(self) -> int:
        return sum(moment > self.now - timedelta(hours=1) for moment in self.finishes)

    @property
    def finishes_by_hour(self) -> dict[datetime, int]:
        """The latest hours in which anyone finished."""
        hours: dict[datetime, int] = defaultdict(int)
        for moment in sorted(self.finishes):
            hours[moment.replace(minute=0, second=0, microsecond=0)] += 1
        return dict(list(hours.items())[-HOURS_SHOWN:])


def fieldwork_of(study: Study, now: datetime, cohort: str | None = None) -> Fieldwork:
    participants = study.participants.all() if cohort is None else study.participants.filter(respondent__cohort=cohort)
    traffic: dict[str, PageTraffic] = {}
    under_way, finishes, seconds = 0, [], []
    rows = participants.values_list("pages", "steps_done", "outcome", "hold_until", "consented_at", "finished_at")
    for pages, steps_done, outcome, hold_until, consented_at, finished_at in rows.iterator():
        is_active = hold_until is not None and hold_until > now
        under_way += is_active
        if finished_at:
            finishes.append(finished_at)
            seconds.append((finished_at - consented_at).total_seconds())
        for index, (name, page) in enumerate(zip(page_names(study, pages), pages, strict=True)):
            row = traffic.setdefault(name, PageTraffic(name))
            if index < steps_done + (not outcome) and not page.get("is_replaced"):
                row.reached += 1
                row.dropped += index == steps_done and not is_active
                row.seconds += [page["seconds"]] if "seconds" in page else []
    return Fieldwork(study, now, under_way, finishes, seconds, list(traffic.values()))


def page_names(study: Study, pages: list[Page]) -> list[str]:
    """A page that was skipped, or tried again, shares its name with the one that took its place."""
    names, number = [], 1
    for page in pages:
        names.append(PAGE_NAMES.get(page["kind"], f"{study.item_name} {number}"))
        number += page["kind"] == "item" and not page.get("is_replaced")
    return names
