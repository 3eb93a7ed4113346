"""How far a run has come, counted from its rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count, Min, Q
from django.utils import timezone

from annotation.jobs import queue_trouble
from annotation.models import Study
from runs.claims import CLAIM_LIFE
from runs.models import Outcome, Run, Sample
from runs.prices import dollars

RATE_WINDOW = timedelta(seconds=60)
LONGEST_SILENCE = timedelta(seconds=10)  # of a live shift, which renews its claims twice as often


@dataclass
class Progress:
    run: Run
    counts: dict[str, int] = field(default_factory=dict)  # samples by outcome, with "" for those still owed
    recent: int = 0  # samples settled within RATE_WINDOW
    recent_since: datetime = field(default_factory=timezone.now)

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def owed(self) -> int:
        return self.counts.get("", 0)

    @property
    def done(self) -> int:
        return self.total - self.owed

    @property
    def answered(self) -> int:
        return self.counts.get(Outcome.ANSWERED, 0)

    @property
    def failed(self) -> int:
        return self.counts.get(Outcome.FAILED, 0)

    @property
    def outcomes(self) -> dict[str, int]:
        """All five, by their names for readers."""
        return {label: self.counts.get(value, 0) for value, label in Outcome.choices}

    @property
    def state(self) -> str:
        return self.run.state_given(is_owing=bool(self.owed))

    @property
    def is_live(self) -> bool:
        """Its figures may still change, as they do while a paused run's last calls land."""
        return self.state == "unfinished" or bool(self.run.ledger.calls_in_flight)

    @property
    def status(self) -> str:
        """The state, with an unfinished run told apart by whether anything is working on it."""
        if self.state != "unfinished":
            return self.state
        fresh = (timezone.now() + CLAIM_LIFE - LONGEST_SILENCE).timestamp()
        return "running" if any(shift["until"] > fresh for shift in self.run.ledger.shifts.values()) else "queued"

    @property
    def is_unattended(self) -> bool:
        return self.status == "queued"

    @property
    def per_minute(self) -> float | None:
        seconds = (timezone.now() - self.recent_since).total_seconds()
        return (
            60 * (self.recent - 1) / seconds if self.state == "unfinished" and self.recent > 1 and seconds > 0 else None
        )

    @property
    def seconds_left(self) -> float | None:
        return 60 * self.owed / rate if (rate := self.per_minute) else None

    @property
    def summary(self) -> str:
        parts = [f"{self.answered:,} of {self.total:,} samples answered"]
        others = [(value, label) for value, label in Outcome.choices if value != Outcome.ANSWERED]
        parts += [
            f"{self.counts[value]:,} {label}" for value, label in [*others, ("", "to do")] if value in self.counts
        ]
        return ", ".join(parts)

    @property
    def spending(self) -> str:
        ledger = self.run.ledger
        if any(str(model) not in ledger.prices for model in self.run.design.models_with(self.run.model)):
            return "no price is known"
        budget = "" if ledger.budget is None else f" of {dollars(ledger.budget)}"
        return f"{dollars(ledger.spent)}{budget} spent" + (f", {dollars(ledger.held)} held" if ledger.held else "")

    @property
    def vitals(self) -> str:
        """Rate, time left and spend."""
        if (rate := self.per_minute) is None:
            return self.spending
        return f"{rate:,.0f} samples a minute, {duration(self.seconds_left or 0)} left, {self.spending}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5_400 else f"{seconds / 3_600:,.1f} h"


def trouble_with(runs: Iterable[Progress]) -> str:
    """Why nothing is picking up a queued run, if anything is amiss."""
    return queue_trouble() if any(progress.is_unattended for progress in runs) else ""


def progress_of(run: Run) -> Progress:
    run.refresh_from_db(fields=["halt", "stop_reason"])
    run.ledger.refresh_from_db()
    return progress_of_each([run])[0]


def progress_by_run(study: Study) -> list[Progress]:
    return progress_of_each(study.runs.select_related("respondent", "ledger").order_by("pk"))


def progress_of_each(runs: Iterable[Run]) -> list[Progress]:
    by_run = {run.pk: Progress(run) for run in runs}
    lately = Q(settled_at__gt=timezone.now() - RATE_WINDOW)
    groups = Sample.objects.filter(run__in=list(by_run)).values_list("run", "outcome")
    figures = {"all": Count("pk"), "recent": Count("pk", filter=lately), "since": Min("settled_at", filter=lately)}
    for run_id, outcome, count, recent, since in groups.annotate(**figures):
        progress = by_run[run_id]
        progress.counts[outcome] = count
        progress.recent += recent
        progress.recent_since = min(progress.recent_since, since or progress.recent_since)
    return list(by_run.values())
