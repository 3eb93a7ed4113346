"""How far a run has come, counted from its rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Aggregate, Count, Max, Min, Q
from django.utils import timezone

from annotation.errors import counted
from annotation.jobs.running import queue_trouble
from annotation.models import Study
from runs.costs.prices import dollars
from runs.engine.claims import CLAIM_LIFE
from runs.models import Halt, Ledger, Outcome, Run, Sample

RATE_WINDOW, SLOW_RATE_WINDOW = timedelta(minutes=1), timedelta(minutes=15)
FEWEST_FOR_A_RATE = 10  # samples in RATE_WINDOW, below which the longer window is used
LONGEST_SILENCE = timedelta(seconds=10)  # of a live shift, which renews its claims twice as often
NOTABLE_WAIT_SECONDS = 5
STALLED_AFTER_CALLS = 3  # the lengths of a usual call for which nothing may land, before the rate means nothing
FAILED = "failed"


@dataclass
class Progress:
    run: Run
    counts: dict[str, int] = field(default_factory=dict)  # samples by outcome, with "" for those still owed
    recent: int = 0  # samples settled within the window
    recent_since: datetime = field(default_factory=timezone.now)
    recent_until: datetime | None = None  # when the last of them was settled

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def owed(self) -> int:
        return self.counts.get("", 0) - self.called_off

    @property
    def called_off(self) -> int:
        return self.counts.get("", 0) if self.run.halt == Halt.CANCELLED else 0

    @property
    def done(self) -> int:
        return self.total - self.owed - self.called_off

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
    def stage(self) -> str:
        """It changes when the run's page has other controls to offer, or its first calls to list."""
        return "-".join([self.state, *(str(int(bool(fact))) for fact in (self.is_live, self.done, self.failed))])

    @property
    def status(self) -> str:
        """The state, but `failed` if it ended with no answer, and `running` or `queued` if it is unfinished."""
        if self.state == "finished" and self.total and not self.answered:
            return FAILED
        if self.state != "unfinished":
            return self.state
        fresh = (timezone.now() + CLAIM_LIFE - LONGEST_SILENCE).timestamp()
        return "running" if any(shift["until"] > fresh for shift in self.run.ledger.shifts.values()) else "queued"

    @property
    def fault(self) -> str:
        """Why it stopped or failed, if it did."""
        if self.status != FAILED:
            return self.run.stop_reason if self.state == Halt.STOPPED else ""
        errors = self.run.ledger.attempts.exclude(error="").order_by("pk").values_list("error", flat=True)
        return f"No sample was answered. The last problem: {errors.last() or 'none is on record.'}"

    @property
    def terms(self) -> list[object]:
        """What a person acts on when they resume or cancel it."""
        return [self.state, self.total, self.run.ledger.budget, self.run.ledger.timeout]

    @property
    def is_unattended(self) -> bool:
        return self.status == "queued"

    @property
    def per_minute(self) -> float | None:
        seconds = (timezone.now() - self.recent_since).total_seconds()
        if self.state != "unfinished" or self.recent < 2 or seconds <= 0 or self.is_stalled:
            return None
        return 60 * (self.recent - 1) / seconds

    @property
    def is_stalled(self) -> bool:
        """Nothing has landed for much longer than its calls have been taking."""
        if self.recent < 2 or self.recent_until is None:
            return False
        usual_gap = (self.recent_until - self.recent_since).total_seconds() / (self.recent - 1)
        usual_call = usual_gap * self.run.concurrency
        silence = (timezone.now() - self.recent_until).total_seconds()
        return silence > max(NOTABLE_WAIT_SECONDS, STALLED_AFTER_CALLS * usual_call)

    @property
    def seconds_left(self) -> float | None:
        return 60 * self.owed / rate if (rate := self.per_minute) else None

    @property
    def summary(self) -> str:
        parts = [f"{self.answered:,} of {self.total:,} samples answered"]
        if self.state == Halt.CANCELLED and not self.called_off:  # a stored run may have no record of the rest
            parts = [f"{counted(self.answered, 'sample')} answered before it was cancelled"]
        others = [(value, label) for value, label in Outcome.choices if value != Outcome.ANSWERED]
        others.append(("", "to do" if self.state != Halt.CANCELLED or self.is_live else "called off"))
        parts += [f"{self.counts[value]:,} {label}" for value, label in others if value in self.counts]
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
        """Rate, time left, any long wait, and spend."""
        parts = []
        if (rate := self.per_minute) is not None:
            pace = f"{rate:,.0f}" if rate >= 10 else f"{rate:.1f}"
            parts += [f"{pace} samples a minute", f"{duration(60 * self.owed / rate)} left"]
        return ", ".join(filter(None, [*parts, long_wait(self.run.ledger), self.spending]))


def long_wait(ledger: Ledger) -> str:
    """How long its calls in flight have waited, once that is worth saying."""
    seconds, calls = ledger.seconds_waited or 0, ledger.calls_in_flight
    if seconds < NOTABLE_WAIT_SECONDS:
        return ""
    whose = "1 call" if calls == 1 else f"the oldest of {calls:,} calls"
    return f"{whose} has waited {duration(seconds)} for a reply"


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
    figures: dict[str, Aggregate] = {"all": Count("pk"), "latest": Max("settled_at")}
    for name, window in (("fast", RATE_WINDOW), ("slow", SLOW_RATE_WINDOW)):
        lately = Q(settled_at__gt=timezone.now() - window)
        figures |= {name: Count("pk", filter=lately), f"{name}_since": Min("settled_at", filter=lately)}
    groups: list[Any] = list(Sample.objects.filter(run__in=list(by_run)).values("run", "outcome").annotate(**figures))
    for run_id, progress in by_run.items():
        own = [group for group in groups if group["run"] == run_id]
        name = "fast" if sum(group["fast"] for group in own) >= FEWEST_FOR_A_RATE else "slow"
        progress.counts = {group["outcome"]: group["all"] for group in own}
        progress.recent = sum(group[name] for group in own)
        progress.recent_until = max(filter(None, (group["latest"] for group in own)), default=None)
        progress.recent_since = min(filter(None, [progress.recent_since, *(group[f"{name}_since"] for group in own)]))
    return list(by_run.values())
