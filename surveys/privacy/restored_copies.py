"""Carries withdrawals, erasures and revocations over to a study that is restored from an older archive of itself."""

from django.db.models import QuerySet

from annotation.models import Respondent, Study
from annotation.privacy.erased_ids import ErasedIds
from surveys.models import Participant
from surveys.panel.invitations import renew_link, revoke
from surveys.privacy.erasure import erasable, erase, mark_returned, withdraw


def other_copies(study: Study) -> QuerySet[Study]:
    """The study's original and its restored copies. Each keeps the moment at which the original was created."""
    return Study.objects.filter(created_at=study.created_at).exclude(pk=study.pk)


def follow_departures(restored: Study, *, actor: str) -> None:
    """Erases, withdraws or returns everyone who has left another copy of the study."""
    for original in other_copies(restored):
        erased = ErasedIds(original)
        if erased:
            for pk, label in list(erasable(restored).values_list("pk", "label")):
                if label in erased:
                    erase(restored.respondents.get(pk=pk), actor=actor)
        gone = original.participants.filter(respondent__has_left=True)
        outcomes = dict(gone.values_list("respondent__label", "outcome"))
        for participant in restored.participants.filter(respondent__label__in=gone.values("respondent__label")):
            if outcomes[participant.respondent.label] == Participant.Outcome.WITHDREW:
                withdraw(participant)
            else:
                mark_returned(participant, actor=actor)
        follow_revocations(restored, original, erased, actor)


def follow_revocations(restored: Study, original: Study, erased: ErasedIds, actor: str) -> None:
    """Sees that no link which has ended in the original works in the copy."""
    originals = {panelist.label: panelist for panelist in original.panelists.all()}
    for panelist in restored.panelists.filter(revoked_at=None).exclude(participant__respondent__has_left=True):
        same = originals.get(panelist.label)
        if panelist.label in erased or (same and same.revoked_at):
            revoke(panelist, actor=actor)
        elif same:
            renew_link(panelist, actor=actor)


def copies_holding(respondent: Respondent) -> list[Study]:
    """The other copies that hold this person. They have owners of their own, so an erasure does not reach them."""
    return list(other_copies(respondent.study).filter(respondents__label=respondent.label))
