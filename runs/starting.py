"""Starting and stopping a run. Starting is also how one is resumed, extended or narrowed."""

from collections.abc import Iterator
from dataclasses import asdict

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation import limits
from annotation.batches import in_batches
from annotation.errors import BystanderError, quote
from annotation.models import Respondent, Study
from annotation.ratings import HUMAN
from annotation.studies import lock_study
from runs.claims import owed
from runs.models import Outcome, Run, Sample
from runs.providers.base import ModelSettings

DEFAULT_SAMPLES = 5
DEFAULT_CONCURRENCY = {"local": 1, "openai": 8}


def prepare_run(
    study: Study,
    model: ModelSettings,
    *,
    samples: int = DEFAULT_SAMPLES,
    limit: int | None = None,
    concurrency: int | None = None,
    label: str = "",
) -> Run:
    """Make the run owe what is asked for now, and no more. Finished samples stay, and failed ones are owed again."""
    run = find_or_create_run(study, model, label.strip(), concurrency or DEFAULT_CONCURRENCY[model.provider])
    asked_for = Q(number__lt=samples, item__position__lt=limit or limits.ITEMS)
    for batch in in_batches(list(owed(run).exclude(asked_for).values_list("pk", flat=True))):
        call_off(run, batch)
    for new in in_batches(samples_for(run, samples, limit)):
        Sample.objects.bulk_create(new, ignore_conflicts=True)
    run.samples.filter(asked_for, outcome=Outcome.FAILED).update(outcome="")
    Run.objects.filter(pk=run.pk).update(stop_reason="")
    return run


@transaction.atomic
def call_off(run: Run, sample_ids: list[int]) -> None:
    """Calls in flight are left to land, and a sample that was tried keeps its record."""
    Run.objects.select_for_update(no_key=True).get(pk=run.pk)
    idle = owed(run).filter(pk__in=sample_ids).exclude(claimed_until__gt=timezone.now())
    idle.filter(attempts__isnull=False).update(outcome=Outcome.FAILED, claimed_by="", claimed_until=None)
    idle.delete()


def stop_run(run: Run, reason: str) -> bool:
    """No further sample is claimed until the run is prepared again. False if it was stopped already."""
    return bool(Run.objects.filter(pk=run.pk, stop_reason="").update(stop_reason=reason))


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
    run.settings, run.concurrency = asdict(model), concurrency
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
