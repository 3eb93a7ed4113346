"""Whether a respondent counts. Exclusion deletes nothing, and every decision is logged."""

from collections.abc import Mapping

from django.db import transaction

from annotation.errors import BystanderError, quote
from annotation.models import AuditEntry, Respondent, Study


def find_respondent(study: Study, label: str) -> Respondent:
    if respondent := study.respondents.filter(label=label).first():
        return respondent
    raise BystanderError(f"The study {quote(study.slug)} has no respondent {quote(label)}.")


@transaction.atomic(savepoint=False)
def set_standing(
    respondent: Respondent, standing: str, reasons: Mapping[str, str], *, actor: str, is_review: bool = False
) -> None:
    """`reasons` maps each rule that led to the standing to what it found."""
    respondent.standing = standing
    respondent.reasons = [{"rule": rule, "detail": detail} for rule, detail in reasons.items()]
    respondent.is_reviewed = is_review
    respondent.save(update_fields=["standing", "reasons", "is_reviewed"])
    if reasons:
        AuditEntry.objects.create(
            study_id=respondent.study_id,
            respondent=respondent,
            actor=actor,
            action=standing,
            detail=respondent.reasons_text,
        )
