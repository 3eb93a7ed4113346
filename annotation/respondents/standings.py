"""Whether a respondent counts. Exclusion deletes nothing, and every decision is logged."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.db.compiled_sql import save_fields
from annotation.errors import BystanderError, quote
from annotation.models import AuditEntry, Respondent, Study
from annotation.respondents.queries import people


def find_respondent(study: Study, label: str) -> Respondent:
    respondent = study.respondents.filter(label=label).first()
    if respondent:
        return respondent
    raise BystanderError(f"The study {quote(study.slug)} has no respondent {quote(label)}.")


def awaiting_review(study: Study) -> QuerySet[Respondent]:
    """Those whom a check excluded or flagged, and on whom nobody has decided."""
    is_caught = Q(standing=Respondent.Standing.EXCLUDED) | Q(is_flagged=True)
    return people(study).filter(is_caught, is_reviewed=False, has_left=False)


@transaction.atomic(savepoint=False)
def set_standing(
    respondent: Respondent,
    standing: str,
    reasons: Mapping[str, str],
    *,
    actor: str,
    is_review: bool = False,
    is_flagged: bool = False,
) -> None:
    """Stores a respondent's standing, and logs it. `reasons` maps each rule that led to it to what the rule found."""
    status_before = respondent.status
    respondent.standing, respondent.is_reviewed, respondent.is_flagged = standing, is_review, is_flagged
    respondent.reasons = [{"rule": rule, "detail": detail} for rule, detail in reasons.items()]
    save_fields(respondent, "standing", "reasons", "is_reviewed", "is_flagged")
    simply_finished = status_before == Respondent.Standing.PENDING and not reasons
    has_moved = respondent.status != status_before and not simply_finished
    if is_review or has_moved or respondent.has_left:
        AuditEntry.objects.create(
            study_id=respondent.study_id,
            respondent=respondent,
            actor=actor,
            action=respondent.status,
            # What a check found quotes a rater's answers, which they may withdraw. The log is for good.
            detail=respondent.reasons_text if is_review else ", ".join(reasons),
        )
