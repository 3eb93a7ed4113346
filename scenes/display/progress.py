"""How far a scenes run has come, counted from its episodes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q

from annotation.errors import counted
from annotation.jobs.running import queue_trouble
from annotation.models import Respondent, Study
from runs.workloads.progress import FAILED, WorkloadProgress, describe_wait, join_phrases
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


@dataclass
class SceneProgress(WorkloadProgress[SceneRun]):
    counts: Counter[str]  # episodes by outcome
    playing: int  # unfinished episodes that wait for no person

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def owed(self) -> int:
        return self.playing

    @property
    def done(self) -> int:
        return self.total - self.counts["unfinished"]

    @property
    def succeeded(self) -> int:
        """The episodes that were played to their end, with a word from the subject."""
        return self.done - self.counts["broken"] - self.counts["unanswered"]

    @property
    def state(self) -> str:
        if self.run.is_seat:
            return self.run.halt or "ready"
        return super().state

    @property
    def trouble(self) -> str:
        run = self.run
        if run.study and run.roles:
            needs_a_worker = self.is_under_way or (run.study.state == Study.State.OPEN and not run.halt)
            return " ".join(filter(None, [why_closed(run), queue_trouble() if needs_a_worker else ""]))
        if self.is_under_way:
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
        parts = [f"{self.succeeded:,} of {counted(self.total, 'episode')} played"]
        for outcome, label in OUTCOMES.items():
            if self.counts[outcome] and outcome not in ("sound", "unfinished"):
                parts.append(f"{self.counts[outcome]:,} {label}")
        ledger = self.run.ledger
        parts.append(describe_wait(ledger))
        if ledger.spent or ledger.budget is not None:
            parts.append(self.spend_in_words)
        return join_phrases(*parts, self.hold_in_words)


def progress_of_each(runs: Iterable[SceneRun]) -> list[SceneProgress]:
    """Counts the episodes of any number of runs, in one query."""
    runs = list(runs)
    episodes = Episode.objects.filter(run__in=runs).exclude(assignment__participant__respondent__has_left=True)
    figures = {outcome: Count("pk", filter=condition & IS_NO_TRIAL) for outcome, condition in HAS_OUTCOME.items()}
    rows = episodes.values("run").annotate(playing=Count("pk", filter=Q(state=Episode.State.PLAYING)), **figures)
    row_by_run = {row["run"]: dict(row) for row in rows}
    progresses = []
    for run in runs:
        row = row_by_run.get(run.pk, {})
        counts = Counter({outcome: row.get(outcome, 0) for outcome in OUTCOMES})
        progresses.append(SceneProgress(run, counts, row.get("playing", 0)))
    return progresses


def progress_of(run: SceneRun) -> SceneProgress:
    return progress_of_each(SceneRun.objects.select_related("ledger").filter(pk=run.pk))[0]
