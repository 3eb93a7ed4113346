"""Stores a study file that was typed: as a new study, or in place of the one that it came from."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.editing.reading import stored_items
from annotation.editing.text import changed_keys
from annotation.errors import BystanderError, quote
from annotation.files.study import StudyFile
from annotation.models import AuditEntry, Membership, Role, Study, StudyText
from annotation.spec import StudySpec
from annotation.studies import create_study, lock_study

# None of these bears on what an answer means, or on who is dealt what.
FREE_KEYS = (
    "title", "items_note", "credit", "contacts", "debrief", "completion", "recruitment", "minutes_to_finish",
    "skips_per_rater", "delete_identifiers_on", "measures", "headline",
)  # fmt: skip


def free_slug(wanted: str) -> str:
    taken = set(Study.objects.filter(slug__startswith=wanted[:50]).values_list("slug", flat=True))
    slugs = (f"{wanted[:50]}-{number}" for number in range(2, len(taken) + 3))
    return next(slug for slug in slugs if slug not in taken) if wanted in taken else wanted


def with_code(spec: StudySpec, code: str | None) -> StudySpec:
    return spec.model_copy(update={"completion": spec.completion.model_copy(update={"code": code})})


def keys_of_meaning(study: Study, spec: StudySpec) -> list[str]:
    """The keys that would change, of those that cannot once there are respondents. `items` is only a file's name."""
    return [key for key in changed_keys(study.spec, spec) if key not in (*FREE_KEYS, "items")]


def has_answers_error(keys: list[str]) -> BystanderError:
    return BystanderError(
        f"This study has respondents, so its {', '.join(keys)} cannot change: earlier answers would change their "
        "meaning. Give it another slug to save it as a copy."
    )


def taken_error(slug: str) -> BystanderError:
    return BystanderError(f"There is already a study {quote(slug)}. Choose another slug, such as {free_slug(slug)}.")


def add_study(file: StudyFile, text: str, *, user: User) -> Study:
    if Study.objects.filter(slug=file.spec.slug).exists():
        raise taken_error(file.spec.slug)
    study = create_study(file, actor=user.username)
    with transaction.atomic():
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
        keep_text(study, file, text)
    return study


def change_study(study: Study, file: StudyFile, text: str, *, user: User) -> Study:
    """A change of meaning makes a new draft under the same slug, which is refused once there are respondents."""
    if file.spec.slug != study.slug:
        raise BystanderError(f"The slug must stay {quote(study.slug)}. Another slug makes another study.")
    spec = with_code(file.spec, file.spec.completion.code or study.spec.completion.code)
    keys = keys_of_meaning(study, spec) + ([] if stored_items(study) == file.items else ["items"])
    if keys and study.respondents.exists():
        raise has_answers_error(keys)
    changed = dict.fromkeys(changed_keys(study.spec, spec) + keys)
    if keys:
        study = replace_study(study, StudyFile(spec, file.items), actor=user.username)
    with transaction.atomic():
        if not keys:
            amend_study(study, spec)
        keep_text(study, file, text)
        if changed:
            AuditEntry.objects.create(study=study, actor=user.username, action="edited", detail=", ".join(changed))
    return study


def amend_study(study: Study, spec: StudySpec) -> None:
    lock_study(study)
    if not Study.objects.filter(pk=study.pk, spec_json=study.spec_json).update(spec_json=spec.model_dump_json()):
        raise BystanderError("Someone else changed the study at this very moment. Save again.")
    study.refresh_from_db()


def replace_study(old: Study, file: StudyFile, *, actor: str) -> Study:
    """The members, the invitations and the log pass to the new draft."""
    kept = [*old.memberships.all(), *old.invitations.all(), *old.audit_entries.order_by("pk")]
    study = create_study(file, actor=actor, replace=True, is_simulation=old.is_simulation)
    with transaction.atomic():
        for row in kept:
            row.pk, row._state.adding = None, True
            row.study = study  # type: ignore[attr-defined]
            row.save_base(raw=True)  # raw, so that it keeps its time
    return study


def keep_text(study: Study, file: StudyFile, text: str) -> None:
    StudyText.objects.update_or_create(study=study, defaults={"text": text, "spec_json": file.spec.model_dump_json()})
