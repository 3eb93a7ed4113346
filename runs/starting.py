"""Starting a run, which is also how one is resumed or extended."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice

from django.db import transaction

from annotation import limits
from annotation.errors import BystanderError, quote
from annotation.models import Respondent, Study
from annotation.ratings import HUMAN
from annotation.studies import lock_study
from runs.models import Outcome, Run, Sample
from runs.providers.base import ModelSettings

DEFAULT_SAMPLES = 5
DEFAULT_CONCURRENCY = {"local": 1, "openai": 8}
BATCH_SIZE = 2_000


def prepare_run(
    study: Study,
    model: ModelSettings,
    *,
    samples: int = DEFAULT_SAMPLES,
    limit: int | None = None,
    concurrency: int | None = None,
    label: str = "",
) -> Run:
    """Store what the run owes. Finished samples stay finished, and those whose calls failed are owed again."""
    run = find_or_create_run(study, model, label.strip(), concurrency or DEFAULT_CONCURRENCY[model.provider])
    wanted = samples_for(run, samples, limit)
    while batch := list(islice(wanted, BATCH_SIZE)):
        Sample.objects.bulk_create(batch, ignore_conflicts=True)
    run.samples.filter(outcome=Outcome.FAILED).update(outcome="")
    return run


def samples_for(run: Run, samples: int, limit: int | None) -> Iterator[Sample]:
    for item_id in list(run.study.items.order_by("position").values_list("pk", flat=True)[:limit]):
        for number in range(samples):
            yield Sample(run=run, item_id=item_id, number=number)


@transaction.atomic
def find_or_create_run(study: Study, model: ModelSettings, label: str, concurrency: int) -> Run:
    lock_study(study)
    alike = [run for run in study.runs.select_related("respondent").order_by("pk") if same_model(run.model, model)]
    run = next((run for run in alike if is_named(run, label)), None)
    if run is None:
        respondent = Respondent.objects.create(
            study=study,
            label=free_label(study, label, model),
            kind=Respondent.Kind.MODEL,
            standing=Respondent.Standing.INCLUDED,
        )
        run = Run(respondent=respondent, study=study, has_own_label=bool(label))
    run.settings, run.concurrency, run.stop_reason = asdict(model), concurrency, ""
    run.save()
    return run


def same_model(stored: ModelSettings, given: ModelSettings) -> bool:
    """The key's variable changes no answer, so correcting it resumes the run."""
    return (stored.provider, stored.name, stored.base_url) == (given.provider, given.name, given.base_url)


def is_named(run: Run, label: str) -> bool:
    return run.respondent.label == label if label else not run.has_own_label


def free_label(study: Study, label: str, model: ModelSettings) -> str:
    taken = {HUMAN, *study.respondents.values_list("label", flat=True)}
    if len(label) > limits.NAME_CHARACTERS or not label.isprintable():
        raise BystanderError(f"A label is one line of at most {limits.NAME_CHARACTERS} characters.")
    if label in taken:
        raise BystanderError(f"The label {quote(label)} already names another source in this study. Choose another.")
    base = label or str(model)[: limits.NAME_CHARACTERS - 10]
    candidates = (base if number == 1 else f"{base} ({number})" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)
