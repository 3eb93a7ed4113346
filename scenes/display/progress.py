"""How far runs have come."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q

from annotation.errors import counted
from annotation.jobs.running import queue_trouble
from annotation.models import Respondent, Study
from runs.costs.prices import dollars
from runs.display.progress import FAILED, long_wait
from scenes.models import Episode, SceneRun, Turn
from scenes.play.chat import Action
from scenes.seat.outages import why_closed

OUTCOMES = {
    "sound": "sound",
    "unfaithful": "failed the audit",
    "unanswered": "unanswered",
    "repeat": "not a first chat",
    "broken": "broken off",
    "unfinished": "unfinished",
}
FINISHED = Q(state=Episode.State.FINISHED)
AUDITED = FINISHED & Q(is_repeat=False, is_unanswered=False)
HAS_OUTCOME = {
    "sound": AUDITED & Q(faults__0__isnull=True),
    "unfaithful": AUDITED & Q(faults__0__isnull=False),
    "unanswered": FINISHED & Q(is_unanswered=True),
    "repeat": FINISHED & Q(is_repeat=True),
    "broken": Q(state=Episode.State.BROKEN),
    "unfinished": Q(state__in=[Episode.State.PLAYING, Episode.State.WAITING]),
}
IS_NO_TRIAL = Q(assignment=None) | ~Q(assignment__participant__respondent__kind=Respondent.Kind.TRIAL)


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
    def played(self) -> int:
        """To their end, and with a word from the subject."""
        return self.done - self.counts["broken"] - self.counts["unanswered"]

    @property
    def state(self) -> str:
        if self.run.is_seat:
            return self.run.halt or "ready"
        return self.run.state_given(is_owing=bool(self.owed))

    @property
    def status(self) -> str:
        """The state, but `failed` if it ended with no episode played."""
        return FAILED if self.state == "finished" and self.total and not self.played else self.state

    @property
    def is_live(self) -> bool:
        return bool(self.owed) and not self.run.halt

    @property
    def is_changing(self) -> bool:
        """As it still is while a paused run's last calls land."""
        return self.is_live or bool(self.run.ledger.calls_in_flight)

    @property
    def terms(self) -> list[object]:
        """What a person acts on when they resume it."""
        return [self.state, self.run.ledger.budget, self.run.ledger.timeout]

    @property
    def trouble(self) -> str:
        """Why it is not moving, or why it failed."""
        run = self.run
        if run.study and run.roles:
            needs_a_worker = self.is_live or (run.study.state == Study.State.OPEN and not run.halt)
            return " ".join(filter(None, [why_closed(run), queue_trouble() if needs_a_worker else ""]))
        if self.is_live:
            return queue_trouble()
        if self.state != "finished":
            return run.stop_reason
        return self._cause_of_failure() if self.status == FAILED else ""

    def _cause_of_failure(self) -> str:
        if self.counts["broken"] == self.total:
            return f"Every episode broke off. {self.run.episodes.latest('pk').error}"
        last = Turn.objects.filter(episode__run=self.run, action=Action.FAILURE).latest("pk")
        return f"The subject's model failed at every turn. The last problem: {last.reason}"

    @property
    def summary(self) -> str:
        parts = [f"{self.played:,} of {counted(self.total, 'episode')} played"]
        for outcome, label in OUTCOMES.items():
            if self.counts[outcome] and outcome not in ("sound", "unfinished"):
                parts.append(f"{self.counts[outcome]:,} {label}")
        ledger = self.run.ledger
        if wait := long_wait(ledger):
            parts.append(wait)
        budget = "" if ledger.budget is None else f" of {dollars(ledger.budget)}"
        if ledger.spent or budget:
            parts.append(f"{dollars(ledger.spent)}{budget} spent")
        if ledger.held:
            parts.append(f"{dollars(ledger.held)} held")
        return ", ".join(parts)


def progress_of_each(runs: Iterable[SceneRun]) -> list[Progress]:
    runs = list(runs)
    episodes = Episode.objects.filter(run__in=runs).exclude(assignment__participant__respondent__has_left=True)
    counts = {name: Count("pk", filter=condition & IS_NO_TRIAL) for name, condition in HAS_OUTCOME.items()}
    rows = episodes.values("run").annotate(owed=Count("pk", filter=Q(state=Episode.State.PLAYING)), **counts)
    by_run = {row["run"]: dict(row) for row in rows}
    return [
        Progress(run, Counter({name: row.get(name, 0) for name in OUTCOMES}), row.get("owed", 0))
        for run in runs
        for row in [by_run.get(run.pk, {})]
    ]


def progress_of(run: SceneRun) -> Progress:
    return progress_of_each(SceneRun.objects.select_related("ledger").filter(pk=run.pk))[0]
