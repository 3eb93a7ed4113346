"""Stores a study file that was typed: as a new study, or in place of the one that it came from."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.amendments import NEW_STUDY, amendment_from_file
from annotation.editing.text import changed_keys
from annotation.errors import BystanderError, counted, quote
from annotation.files.study import StudyFile
from annotation.models import AuditEntry, Membership, Role, Study, StudyText
from annotation.roles import require_earlier_studies
from annotation.studies import create_study, with_codes

AS_A_COPY = "Earlier answers would change their meaning. Give the study another slug to save it as a copy."
MOVES_SHOWN = 20


def free_slug(wanted: str) -> str:
    taken = set(Study.objects.filter(slug__startswith=wanted[:50]).values_list("slug", flat=True))
    slugs = (f"{wanted[:50]}-{number}" for number in range(2, len(taken) + 3))
    return next(slug for slug in slugs if slug not in taken) if wanted in taken else wanted


def taken_error(slug: str) -> BystanderError:
    return BystanderError(f"There is already a study {quote(slug)}. Choose another slug, such as {free_slug(slug)}.")


def add_study(file: StudyFile, text: str, *, user: User) -> Study:
    if Study.objects.filter(slug=file.spec.slug).exists():
        raise taken_error(file.spec.slug)
    require_earlier_studies(user, file.spec.earlier_studies)
    study = create_study(file, actor=user.username)
    with transaction.atomic():
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
        keep_text(study, file, text)
    return study


def change_study(study: Study, file: StudyFile, text: str, *, user: User, may_move: bool = False) -> Study:
    """Settings change in place. A change of meaning makes a new draft, unless there are respondents."""
    if file.spec.slug != study.slug:
        raise BystanderError(f"The slug must stay {quote(study.slug)}. Another slug makes another study.")
    require_earlier_studies(user, file.spec.earlier_studies - study.spec.earlier_studies)
    try:
        amendment = amendment_from_file(study, file)
    except BystanderError as error:
        if study.respondents.exists():
            raise BystanderError(str(error).replace(NEW_STUDY, AS_A_COPY)) from None
        study = replace_study(study, file, actor=user.username)
    else:
        if not may_move and (moves := amendment.moves()):
            count = counted(len(moves), "participant")
            raise BystanderError("\n".join([f"This would move {count}, so it needs confirming.", *moves[:MOVES_SHOWN]]))
        amendment.apply(actor=user.username)
    keep_text(study, file, text)
    return study


def replace_study(old: Study, file: StudyFile, *, actor: str) -> Study:
    """The codes, the members, the invitations and the log pass to the new draft."""
    if old.state == Study.State.OPEN:
        raise BystanderError("Raters can enter this study now. Pause it before you change its questions or items.")
    spec = with_codes(file.spec, old.spec.completion)
    kept: list[Any] = [*old.memberships.all(), *old.invitations.all(), *old.audit_entries.order_by("pk")]
    study = create_study(StudyFile(spec, file.items), actor=actor, replace=True, is_simulation=old.is_simulation)
    with transaction.atomic():
        for row in kept:
            row.pk, row._state.adding = None, True
            row.study = study
            row.save_base(raw=True)  # raw, so that it keeps its time
        detail = ", ".join(changed_keys(old.spec, spec)) or "items"
        AuditEntry.objects.create(study=study, actor=actor, action="replaced the draft", detail=detail)
    return study


def keep_text(study: Study, file: StudyFile, text: str) -> None:
    StudyText.objects.update_or_create(study=study, defaults={"text": text, "spec_json": file.spec.model_dump_json()})
