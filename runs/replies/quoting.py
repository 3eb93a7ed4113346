"""A run's own words, for the report's list of the items that it gets wrong."""

from collections.abc import Collection

from annotation.db.batches import in_batches
from annotation.models import Study
from runs.models import Attempt, Outcome
from runs.prompting.asking import JUDGE_STEP, Asker


def replies_of_run(
    study: Study, label: str, question_key: str, item_keys: Collection[str]
) -> dict[tuple[str, int], str]:
    """The reply behind each answer to a question, by item key and sample number. For advice it is the advice."""
    run = study.runs.filter(respondent__label=label).first()
    if run is None:
        return {}
    parts = Asker(study, run.model, run.design).parts
    asked_in = [name for name, questions in parts.items() if any(one.key == question_key for one in questions)]
    answered = Attempt.objects.filter(sample__run=run, sample__part__in=asked_in, outcome=Outcome.ANSWERED)
    replies = {}
    for keys in in_batches(list(item_keys)):
        attempts = answered.filter(sample__item__key__in=keys).exclude(step=JUDGE_STEP).order_by("pk")
        for key, number, reply in attempts.values_list("sample__item__key", "sample__number", "reply"):
            replies[key, number] = reply
    return replies
