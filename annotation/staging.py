"""Long writes that are all or nothing: rows gather under a hidden study, and one short transaction shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from annotation.batches import in_batches
from annotation.errors import BystanderError, quote
from annotation.models import HIDDEN_PREFIX, Study
from annotation.spec import Slug
from annotation.studies import hidden_slug
from annotation.study_tables import study_tables

ABANDONED_AFTER = timedelta(days=1)
STAGE_PREFIX = HIDDEN_PREFIX + "stage"


@contextmanager
def stage(spec_json: str) -> Iterator[Study]:
    """A hidden study, which is deleted with whatever it still holds unless it has been given a proper slug."""
    stages = Study._base_manager.filter(slug__startswith=STAGE_PREFIX)
    for abandoned in stages.filter(created_at__lt=timezone.now() - ABANDONED_AFTER):  # its process was killed
        purge(abandoned)
    study = Study.objects.create(slug=STAGE_PREFIX + hidden_slug(), spec_json=spec_json, state=Study.State.CLOSED)
    try:
        yield study
    finally:
        if stages.filter(pk=study.pk).exists():
            purge(study)


def purge(study: Study) -> None:
    for table in reversed(study_tables()):
        for keys in in_batches(list(table.rows(study.pk).values_list("pk", flat=True))):
            table.model._base_manager.filter(pk__in=keys).delete()


def require_slug(slug: str) -> str:
    try:
        return TypeAdapter[str](Slug).validate_python(slug)
    except ValidationError:
        raise BystanderError(f"{quote(slug)} cannot be a slug: use up to 60 letters, digits, '-' and '_'.") from None
