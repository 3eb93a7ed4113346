"""An admin's decision on whether a respondent counts."""

from django.db import transaction

from annotation import limits
from annotation.errors import BystanderError
from annotation.instrument import storable
from annotation.models import Respondent
from annotation.standings import set_standing
from annotation.studies import lock_study
from surveys import places
from surveys.models import Participant


@transaction.atomic
def review(respondent: Respondent, *, include: bool, reason: str, actor: str) -> None:
    reason = storable(reason).strip()
    if not reason:
        raise BystanderError("Give a reason. It goes into the study's log.")
    if len(reason) > limits.ANSWER_CHARACTERS:
        raise BystanderError(f"The reason is over the limit of {limits.ANSWER_CHARACTERS:,} characters.")
    lock_study(respondent.study)
    respondent.refresh_from_db()
    standing = Respondent.Standing.INCLUDED if include else Respondent.Standing.EXCLUDED
    if respondent.standing == standing and respondent.reasons == [{"rule": "review", "detail": reason}]:
        return
    set_standing(respondent, standing, {"review": reason}, actor=actor, is_review=True)
    if participant := Participant.objects.filter(respondent=respondent).select_related("respondent").first():
        places.recount(participant)
