"""Who is working on which sample. A claim lapses unless it is renewed, so a killed worker holds nothing for long."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Response
from runs.calls import CallResult
from runs.models import Outcome, Run, Sample

CLAIM_LIFE = timedelta(seconds=30)


def owed(run: Run) -> QuerySet[Sample]:
    return run.samples.filter(outcome="")


def in_flight(run: Run) -> QuerySet[Sample]:
    return run.samples.filter(claimed_until__gt=timezone.now())


def count_server_calls() -> int:
    """Calls in flight that someone may be paying for, over all runs."""
    claimed = Sample.objects.filter(run__in=Run.objects.exclude(settings__provider="local"))
    return claimed.filter(claimed_until__gt=timezone.now()).count()


@transaction.atomic
def claim(run: Run, claimant: str) -> list[Sample]:
    """As many samples as keep the run within its concurrency, counted over all workers."""
    concurrency, stop_reason = (
        Run.objects.select_for_update(no_key=True).values_list("concurrency", "stop_reason").get(pk=run.pk)
    )
    room = 0 if stop_reason else max(0, concurrency - in_flight(run).count())
    now = timezone.now()
    free = owed(run).exclude(claimed_until__gt=now).select_related("item").order_by("pk")
    samples = list(free.select_for_update(of=["self"], no_key=True, skip_locked=True)[:room])
    Sample.objects.filter(pk__in=[s.pk for s in samples]).update(claimed_by=claimant, claimed_until=now + CLAIM_LIFE)
    return samples


def held_by(run: Run, claimant: str) -> QuerySet[Sample]:
    return run.samples.filter(claimed_by=claimant, claimed_until__isnull=False)


def renew(run: Run, claimant: str) -> None:
    held_by(run, claimant).update(claimed_until=timezone.now() + CLAIM_LIFE)


def release(run: Run, claimant: str) -> None:
    held_by(run, claimant).update(claimed_by="", claimed_until=None)


@transaction.atomic
def record(sample: Sample, result: CallResult, *, is_final: bool) -> None:
    """Every attempt is kept. Only the first final one settles the sample, and only an answer makes a response."""
    result.attempt.sample = sample
    result.attempt.save()
    if not is_final:
        return
    unsettled = Sample.objects.filter(pk=sample.pk, outcome="")
    settled = unsettled.update(outcome=result.attempt.outcome, claimed_by="", claimed_until=None)
    if settled and result.attempt.outcome == Outcome.ANSWERED:
        Response.objects.create(
            respondent_id=sample.run_id, item_id=sample.item_id, sample=sample.number, answers=result.answers
        )
