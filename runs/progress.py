"""How far a run has come, counted from its rows."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from annotation.models import Study
from runs.models import Outcome, Run, Sample


@dataclass(frozen=True)
class Progress:
    run: Run
    counts: dict[str, int]  # samples by outcome, with "" for those still owed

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
    def state(self) -> str:
        return "finished" if not self.owed else "stopped" if self.run.stop_reason else "unfinished"

    @property
    def summary(self) -> str:
        parts = [f"{self.answered:,} of {self.total:,} samples answered"]
        others = [(value, label) for value, label in Outcome.choices if value != Outcome.ANSWERED]
        parts += [
            f"{self.counts[value]:,} {label}" for value, label in [*others, ("", "to do")] if value in self.counts
        ]
        return ", ".join(parts)


def progress_of(run: Run) -> Progress:
    run.refresh_from_db(fields=["stop_reason"])
    return Progress(run, dict(run.samples.values_list("outcome").annotate(Count("pk"))))


def progress_by_run(study: Study) -> list[Progress]:
    progress = {run.pk: Progress(run, {}) for run in study.runs.select_related("respondent").order_by("pk")}
    samples = Sample.objects.filter(run__in=list(progress))
    for run_id, outcome, count in samples.values_list("run", "outcome").annotate(Count("pk")):
        progress[run_id].counts[outcome] = count
    return list(progress.values())


def describe_runs(study: Study, **_: Any) -> dict[str, str]:
    return {
        str(progress.run): f"A real run of {progress.run.model}, with no persona: {progress.summary}."
        + (" It stopped early." if progress.state == "stopped" else "")
        for progress in progress_by_run(study)
    }
