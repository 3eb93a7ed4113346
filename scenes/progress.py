"""How far runs have come."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q

from annotation.errors import counted
from annotation.jobs import queue_trouble
from runs.prices import dollars
from scenes.models import Episode, SceneRun

OUTCOMES = {"sound": "sound", "unfaithful": "failed the audit", "broken": "broken off", "unfinished": "unfinished"}
FINISHED = Q(state=Episode.State.FINISHED)
HAS_OUTCOME = {
    "sound": FINISHED & Q(faults__0__isnull=True),
    "unfaithful": FINISHED & Q(faults__0__isnull=False),
    "broken": Q(state=Episode.State.BROKEN),
    "unfinished": Q(state__in=[Episode.State.PLAYING, Episode.State.WAITING]),
}


@dataclass(frozen=True)
class Progress:
    run: SceneRun
    counts: Counter[str]  # episodes by outcome
    owed: int

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def done(self) -> int:
        return self.total - self.counts["unfinished"]

    @property
    def state(self) -> str:
        if self.run.is_seat:
            return self.run.halt or "ready"
        return self.run.state_given(is_owing=bool(self.owed))

    @property
    def is_live(self) -> bool:
        return bool(self.owed) and not self.run.halt

    @property
    def trouble(self) -> str:
        """Why it is not moving, if it is not."""
        return queue_trouble() if self.is_live else "" if self.state == "finished" else self.run.stop_reason

    @property
    def summary(self) -> str:
        parts = [f"{self.counts[key]:,} {OUTCOMES[key]}" for key in ("unfaithful", "broken") if self.counts[key]]
        ledger = self.run.ledger
        budget = "" if ledger.budget is None else f" of {dollars(ledger.budget)}"
        spending = [f"{dollars(ledger.spent)}{budget} spent"] if ledger.spent or budget else []
        return ", ".join([f"{self.done:,} of {counted(self.total, 'episode')} played", *parts, *spending])


def progress_of_each(runs: Iterable[SceneRun]) -> list[Progress]:
    runs = list(runs)
    episodes = Episode.objects.filter(run__in=runs).exclude(assignment__participant__respondent__has_left=True)
    counts = {name: Count("pk", filter=condition) for name, condition in HAS_OUTCOME.items()}
    rows = episodes.values("run").annotate(owed=Count("pk", filter=Q(state=Episode.State.PLAYING)), **counts)
    by_run = {row["run"]: dict(row) for row in rows}
    return [
        Progress(run, Counter({name: row.get(name, 0) for name in OUTCOMES}), row.get("owed", 0))
        for run in runs
        for row in [by_run.get(run.pk, {})]
    ]


def progress_of(run: SceneRun) -> Progress:
    return progress_of_each(SceneRun.objects.select_related("ledger").filter(pk=run.pk))[0]
