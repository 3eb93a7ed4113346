"""Stores a study file that was typed: as a new study, or in place of the one that it came from."""

from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.accounts.roles import require_earlier_studies
from annotation.console.stale_forms import version_of
from annotation.editing.reading import STUDY_FILE
from annotation.editing.text import changed_keys, line_of_key
from annotation.errors import BystanderError, counted, quote
from annotation.files.file_warnings import warn_about_file
from annotation.files.study_file.reading import StudyFile
from annotation.models import AuditEntry, Membership, Role, Study, StudyText
from annotation.studies.amendments import Amendment, NewMeaningError, amendment_from_file
from annotation.studies.lifecycle import create_study, has_respondents, shared_code_warning, with_codes

AS_A_COPY = "Earlier answers would change their meaning. Give the study another slug to save it as a copy."
MOVES_SHOWN = 20


def free_slug(wanted: str) -> str:
    taken = set(Study.objects.filter(slug__startswith=wanted[:50]).values_list("slug", flat=True))
    slug, number = wanted, 1
    while slug in taken:
        number += 1
        slug = f"{wanted[:50]}-{number}"
    return slug


def taken_error(slug: str) -> BystanderError:
    return BystanderError(f"There is already a study {quote(slug)}. Choose another slug, such as {free_slug(slug)}.")


def require_addable(file: StudyFile, user: User) -> None:
    if Study.objects.filter(slug=file.spec.slug).exists():
        raise taken_error(file.spec.slug)
    require_earlier_studies(user, file.spec.earlier_studies)


def warn_of_shared_code(file: StudyFile, text: str) -> None:
    warning = shared_code_warning(file.spec)
    if warning:
        warn_about_file(STUDY_FILE, line_of_key(text, "completion"), warning)


def add_study(file: StudyFile, text: str, *, user: User) -> Study:
    require_addable(file, user)
    study = create_study(file, actor=user.username)
    with transaction.atomic():
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
        keep_text(study, file, text)
    return study


def plan_change(study: Study, file: StudyFile, user: User, *, is_sample: bool = False) -> Amendment | None:
    """The amendment that saving would apply, or None if it takes a new draft.

    Every refusal is raised here, so that a check and a save give one verdict.
    """
    if file.spec.slug != study.slug:
        raise BystanderError(f"The slug must stay {quote(study.slug)}. Another slug makes another study.")
    require_earlier_studies(user, file.spec.earlier_studies - study.spec.earlier_studies)
    try:
        return amendment_from_file(study, file, is_sample=is_sample)
    except NewMeaningError as error:
        if has_respondents(study):
            raise BystanderError(" ".join([*error.reasons, AS_A_COPY])) from None
    if study.state == Study.State.OPEN:
        raise BystanderError("Raters can enter this study now. Pause it before you change its questions or items.")
    return None


def change_study(
    study: Study, file: StudyFile, text: str, *, user: User, may_move: bool = False, moves_shown: str = ""
) -> Study:
    """Saves a file over its study.

    Settings change in place. A change of meaning makes a new draft, unless there are respondents.
    With `moves_shown`, the `version_of` a list of moves, `may_move` holds for that list alone.
    """
    amendment = plan_change(study, file, user)
    if amendment:
        moves = amendment.moves() if moves_shown or not may_move else []
        if moves and version_of(moves) != moves_shown:
            count = counted(len(moves), "participant")
            raise BystanderError("\n".join([f"This would move {count}, so it needs confirming.", *moves[:MOVES_SHOWN]]))
        amendment.apply(actor=user.username)
    else:
        study = replace_study(study, file, actor=user.username)
    keep_text(study, file, text)
    return study


def replace_study(old: Study, file: StudyFile, *, actor: str) -> Study:
    """Puts a new draft in a study's place. The codes, the members, the invitations and the log pass to it."""
    spec = with_codes(file.spec, old.spec.completion)
    log = old.audit_entries.filter(respondent=None).order_by("pk")  # the rest is about trials, which go with it
    kept: list[Any] = [*old.memberships.all(), *old.invitations.all(), *log]
    study = create_study(
        replace(file, spec=spec), actor=actor, replace=True, is_simulation=old.is_simulation, in_place_of=old
    )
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
