"""Episodes as plain data, for episodes.jsonl and the API."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.errors import BystanderError
from annotation.hooks import data_leaving
from annotation.models import Respondent
from scenes.evaluation.scoring import repairing_turns
from scenes.models import Episode, SceneRun, Turn

EPISODES_FILE = "episodes.jsonl"
EPISODE_FIELDS = ("outcome", "error", "faults", "audit_reason", "scaffold", "hidden")
TURN_FIELDS = ("position", "move", "speaker", "to", "action", "text", "verdict", "judged_by", "reason", "amends_reason")
BATCH = 100
MOST_COMPARED = 12  # as many as a chart has colours


def check_comparable(runs: Sequence[SceneRun]) -> None:
    for run in runs[1:]:
        if (run.scenarios_key, run.judge_name) != (runs[0].scenarios_key, runs[0].judge_name):
            raise BystanderError(
                f"Runs {runs[0].pk} and {run.pk} cannot be compared. "
                "A report needs runs with the same taxonomy, seed, personas and judge."
            )


def before_export(run: SceneRun) -> None:
    """Bring people's standings up to date, since someone may have returned their submission after they played."""
    if run.study:
        data_leaving(run.study)


def source_names(runs: Sequence[SceneRun]) -> dict[SceneRun, str]:
    """Each run's label, with its number if another has the same."""
    labels = [run.label for run in runs]
    return {run: f"{run} (run {run.pk})" if labels.count(run.label) > 1 else run.label for run in runs}


def respondent_of(episode: Episode) -> Respondent | None:
    return episode.assignment.participant.respondent if episode.assignment else None


def reported_episodes(run: SceneRun) -> QuerySet[Episode]:
    """The episodes that a report counts. Of people's, those are the included people's."""
    episodes = run.shown_episodes()
    if run.is_seat:
        return episodes.filter(assignment__participant__respondent__standing=Respondent.Standing.INCLUDED)
    return episodes


def episode_record(episode: Episode) -> dict[str, Any]:
    turns, respondent = list(episode.turns.all()), respondent_of(episode)
    repairs = repairing_turns(turns)
    return {
        "id": episode.pk,
        "respondent": respondent.label if respondent else None,
        **vars(episode.draw),
        "scaffold_number": episode.scaffold_number,
        **{name: getattr(episode, name) for name in EPISODE_FIELDS},
        "turns": [turn_record(turn, repairs.get(turn.position, [])) for turn in turns],
    }


def turn_record(turn: Turn, repairs: list[str]) -> dict[str, Any]:
    call = turn.attempt
    return {
        **{name: getattr(turn, name) for name in TURN_FIELDS},
        "repairs": repairs,
        "request": call.request if call else None,
        "reply": call.reply if call else None,
    }


def episode_lines(runs: Sequence[SceneRun]) -> Iterator[str]:
    for run, source in source_names(runs).items():
        about = {
            "source": source,
            "subject": run.subject,
            "personas": run.personas_name,
            "judge": run.judge_name,
            "seed": run.seed,
        }
        for episode in reported_episodes(run).prefetch_related("turns__attempt").iterator(BATCH):
            yield json.dumps(about | episode_record(episode)) + "\n"
