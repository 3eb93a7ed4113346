"""Long writes that are all or nothing: rows gather under a hidden study, and one short transaction shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from annotation.db.batches import in_batches
from annotation.db.study_tables import study_tables
from annotation.errors import BystanderError, quote
from annotation.models import HIDDEN_PREFIX, Study
from annotation.privacy import temporary_folders
from annotation.spec import Slug
from annotation.studies.lifecycle import hidden_slug

ABANDONED_AFTER = timedelta(days=1)
STAGE_PREFIX = HIDDEN_PREFIX + "stage"


@contextmanager
def stage(spec_json: str) -> Iterator[Study]:
    """A hidden study, which is deleted with whatever it still holds unless it has been given a proper slug.

    It is named after a scratch folder, whose lock tells whether its maker is alive.
    """
    for abandoned in abandoned_stages():
        purge(abandoned)
    with temporary_folders.scratch_folder(settings.DATA_DIR) as folder:
        slug = STAGE_PREFIX + folder.name.removeprefix(temporary_folders.PREFIX)
        study = Study.objects.create(slug=slug, spec_json=spec_json, state=Study.State.CLOSED)
        try:
            yield study
        finally:
            purge(study)


@contextmanager
def revealing(study: Study) -> Iterator[None]:
    """The transaction that shows a stage's rows. It refuses a stage that was taken for abandoned meanwhile."""
    with transaction.atomic():
        if not hidden_studies().select_for_update().filter(pk=study.pk, slug=study.slug).first():
            raise BystanderError(
                "Nothing was added, since another process cleared this work away. "
                "Give every command the server's BYSTANDER_DATA_DIR, and try again."
            )
        yield


def hidden_studies() -> QuerySet[Study]:
    return Study._base_manager.filter(slug__startswith=HIDDEN_PREFIX)


def abandoned_stages() -> list[Study]:
    return [study for study in hidden_studies().only("slug", "created_at") if is_abandoned(study)]


def is_abandoned(study: Study) -> bool:
    if not study.slug.startswith(STAGE_PREFIX):  # a study that is being created has no lock, and no people yet
        return study.created_at < timezone.now() - ABANDONED_AFTER
    folder_name = temporary_folders.PREFIX + study.slug.removeprefix(STAGE_PREFIX)
    return not temporary_folders.is_held(settings.DATA_DIR / folder_name)


def purge(study: Study) -> None:
    """Deletes a hidden study with all of its rows, in batches."""
    # Renamed first, so that `revealing` never shows a part of it, and only if it has not just been revealed.
    if not hidden_studies().filter(pk=study.pk).update(slug=STAGE_PREFIX + hidden_slug()):
        return
    for table in reversed(study_tables()):
        for keys in in_batches(list(table.rows(study.pk).values_list("pk", flat=True)), table.batch_size):
            table.model._base_manager.filter(pk__in=keys).delete()


def require_slug(slug: str) -> str:
    try:
        return TypeAdapter[str](Slug).validate_python(slug)
    except ValidationError:
        raise BystanderError(f"{quote(slug)} cannot be a slug: use up to 60 letters, digits, '-' and '_'.") from None
