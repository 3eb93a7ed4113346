"""How far a run has come, counted from its rows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Aggregate, Count, Max, Min, Q
from django.utils import timezone

from annotation.errors import counted
from annotation.jobs.running import queue_trouble
from annotation.models import Study
from runs.engine.claims import CLAIM_LIFE
from runs.models import Halt, Outcome, Run, Sample
from runs.workloads.progress import (
    FAILED,
    NOTABLE_WAIT_SECONDS,
    WorkloadProgress,
    describe_wait,
    duration,
    join_phrases,
)

RATE_WINDOW, SLOW_RATE_WINDOW = timedelta(minutes=1), timedelta(minutes=15)
FEWEST_FOR_A_RATE = 10  # samples in RATE_WINDOW, below which the longer window is used
LONGEST_SILENCE = timedelta(seconds=10)  # of a live work loop, which renews its claims twice as often
STALLED_AFTER_CALLS = 3  # the lengths of a usual call for which nothing may land, before the rate means nothing


@dataclass
class RunProgress(WorkloadProgress[Run]):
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
    def succeeded(self) -> int:
        return self.answered

    @property
    def failed(self) -> int:
        return self.counts.get(Outcome.FAILED, 0)

    @property
    def outcomes(self) -> dict[str, int]:
        """The count of each of the five outcomes, by its name for readers."""
        return {label: self.counts.get(value, 0) for value, label in Outcome.choices}

    @property
    def stage(self) -> str:
        """A key that changes when the run's page has other controls to offer, or its first calls to list."""
        return f"{self.state}-{self.is_live:d}-{bool(self.done):d}-{bool(self.failed):d}"

    @property
    def status(self) -> str:
        """The state, but `failed` if it ended with no answer, and `running` or `queued` if it is unfinished."""
        if self.state != "unfinished":
            return super().status
        fresh = (timezone.now() + CLAIM_LIFE - LONGEST_SILENCE).timestamp()
        is_worked_on = any(shift["until"] > fresh for shift in self.run.ledger.shifts.values())
        return "running" if is_worked_on else "queued"

    @property
    def trouble(self) -> str:
        if self.is_unattended:
            return queue_trouble()
        return self.fault or self.run.stop_reason

    @property
    def fault(self) -> str:
        """Why it stopped or failed, if it did."""
        if self.status != FAILED:
            return self.run.stop_reason if self.state == Halt.STOPPED else ""
        errors = self.run.ledger.attempts.exclude(error="").order_by("pk").values_list("error", flat=True)
        return f"No sample was answered. The last problem: {errors.last() or 'none is on record.'}"

    @property
    def terms(self) -> list[object]:
        return [self.state, self.total, *self.limits]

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
        """Whether nothing has landed for much longer than its calls have been taking."""
        if self.recent < 2 or self.recent_until is None:
            return False
        usual_gap = (self.recent_until - self.recent_since).total_seconds() / (self.recent - 1)
        usual_call = usual_gap * self.run.concurrency
        silence = (timezone.now() - self.recent_until).total_seconds()
        return silence > max(NOTABLE_WAIT_SECONDS, STALLED_AFTER_CALLS * usual_call)

    @property
    def seconds_left(self) -> float | None:
        rate = self.per_minute
        return 60 * self.owed / rate if rate else None

    @property
    def summary(self) -> str:
        is_cancelled = self.state == Halt.CANCELLED
        if is_cancelled and not self.called_off:  # a stored run may have no record of the rest
            parts = [f"{counted(self.answered, 'sample')} answered before it was cancelled"]
        else:
            parts = [f"{self.answered:,} of {self.total:,} samples answered"]
        for outcome, label in Outcome.choices:
            if outcome != Outcome.ANSWERED and outcome in self.counts:
                parts.append(f"{self.counts[outcome]:,} {label}")
        if "" in self.counts:
            fate = "called off" if is_cancelled and not self.is_live else "to do"
            parts.append(f"{self.counts['']:,} {fate}")
        return ", ".join(parts)

    @property
    def spending(self) -> str:
        models = self.run.design.models_with(self.run.model)
        if any(str(model) not in self.run.ledger.prices for model in models):
            return "no price is known"
        return join_phrases(self.spend_in_words, self.hold_in_words)

    @property
    def vitals(self) -> str:
        """Its rate, the time left, any long wait, and its spending."""
        speed = []
        rate = self.per_minute
        if rate is not None:
            pace = f"{rate:,.0f}" if rate >= 10 else f"{rate:.1f}"
            speed = [f"{pace} samples a minute", f"{duration(60 * self.owed / rate)} left"]
        return join_phrases(*speed, describe_wait(self.run.ledger), self.spending)

    @property
    def caption(self) -> str:
        return self.vitals


def trouble_with(runs: Iterable[RunProgress]) -> str:
    """Why nothing is picking up a queued run, if anything is amiss."""
    return queue_trouble() if any(progress.is_unattended for progress in runs) else ""


def progress_of(run: Run) -> RunProgress:
    run.refresh_from_db(fields=["halt", "stop_reason"])
    run.ledger.refresh_from_db()
    return progress_of_each([run])[0]


def progress_by_run(study: Study) -> list[RunProgress]:
    return progress_of_each(study.runs.select_related("respondent", "ledger").order_by("pk"))


def progress_of_each(runs: Iterable[Run]) -> list[RunProgress]:
    """Counts the samples of any number of runs, in one query."""
    by_run = {run.pk: RunProgress(run) for run in runs}
    figures: dict[str, Aggregate] = {"all": Count("pk"), "latest": Max("settled_at")}
    for window, length in (("fast", RATE_WINDOW), ("slow", SLOW_RATE_WINDOW)):
        lately = Q(settled_at__gt=timezone.now() - length)
        figures[window] = Count("pk", filter=lately)
        figures[f"{window}_since"] = Min("settled_at", filter=lately)
    rows_by_run: dict[int, list[Any]] = defaultdict(list)
    for row in Sample.objects.filter(run__in=list(by_run)).values("run", "outcome").annotate(**figures):
        rows_by_run[row["run"]].append(row)
    for run_id, progress in by_run.items():
        add_figures(progress, rows_by_run[run_id])
    return list(by_run.values())


def add_figures(progress: RunProgress, rows: list[Any]) -> None:
    """Fills in a run's progress from its figures, which have one row for each outcome."""
    window = "fast" if sum(row["fast"] for row in rows) >= FEWEST_FOR_A_RATE else "slow"
    for row in rows:
        progress.counts[row["outcome"]] = row["all"]
        progress.recent += row[window]
        first, last = row[f"{window}_since"], row["latest"]
        if first:
            progress.recent_since = min(progress.recent_since, first)
        if last:
            progress.recent_until = max(progress.recent_until or last, last)
