"""Creating, finding, opening and closing studies."""

import secrets

from django.db import IntegrityError, transaction

from annotation.errors import BystanderError, quote, suggest
from annotation.files.study import StudyFile
from annotation.models import AuditEntry, Item, Study

CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # no 0/O or 1/I/L, since raters may retype the code
STATE_BY_VERB = {"open": Study.State.OPEN, "pause": Study.State.PAUSED, "close": Study.State.CLOSED}


def find_study(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    advice = suggest(slug, Study.objects.values_list("slug", flat=True))
    raise BystanderError(f"There is no study {quote(slug)}.{advice or ' Make one with: bystander study create FILE'}")


def lock_study(study: Study) -> None:
    """Until the transaction ends, nobody else changes this study's places or respondents."""
    study.state = Study.objects.select_for_update(no_key=True).values_list("state", flat=True).get(pk=study.pk)


@transaction.atomic
def create_study(file: StudyFile, *, actor: str, replace: bool = False, is_simulation: bool = False) -> Study:
    spec = file.spec
    if existing := Study.objects.select_for_update().filter(slug=spec.slug).first():
        remove_unanswered(existing, allowed=replace)
    if spec.completion.code is None:
        code = "".join(secrets.choice(CODE_ALPHABET) for _ in range(8))
        spec = spec.model_copy(update={"completion": spec.completion.model_copy(update={"code": code})})
    try:
        study = Study.objects.create(slug=spec.slug, spec_json=spec.model_dump_json(), is_simulation=is_simulation)
    except IntegrityError:
        raise BystanderError(f"The study {quote(spec.slug)} already exists.") from None
    Item.objects.bulk_create(
        (
            Item(study=study, position=position, key=row.key, text=row.text, scenario=row.scenario, columns=row.columns)
            for position, row in enumerate(file.items)
        ),
        batch_size=2_000,
    )
    AuditEntry.objects.create(study=study, actor=actor, action="created")
    return study


def remove_unanswered(study: Study, *, allowed: bool) -> None:
    if study.respondents.exists():
        raise BystanderError(
            f"The study {quote(study.slug)} already exists and has respondents, so it cannot change. "
            "Give this one another slug."
        )
    if not allowed:
        raise BystanderError(
            f"The study {quote(study.slug)} already exists. Nobody has answered it yet, so --replace can replace it."
        )
    study.delete()


@transaction.atomic
def set_state(study: Study, state: Study.State, *, actor: str) -> None:
    if study.is_simulation and state != Study.State.CLOSED:
        raise BystanderError("A simulation stays closed, so that real and simulated raters never mix.")
    if Study.objects.filter(pk=study.pk).exclude(state=state).update(state=state):
        AuditEntry.objects.create(study=study, actor=actor, action=f"set to {state}")
    study.state = state
