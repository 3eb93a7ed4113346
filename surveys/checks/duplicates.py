"""Finds out whether a participant has taken part before. The finding names no identifier, so it can outlive them."""

from collections.abc import Collection

from django.db.models import Q

from annotation.models import Respondent
from surveys.models import Participant


def find_earlier_visit(participant: Participant, studies: Collection[str]) -> str:
    """Say what shows that they finished this study before, or one of `studies`. A trial does not count."""
    finished = Participant.objects.filter(finished_at__isnull=False).exclude(pk=participant.pk)
    finished = finished.exclude(respondent__kind=Respondent.Kind.TRIAL).select_related("respondent", "study")
    here, elsewhere = Q(study=participant.study), Q(study__slug__in=studies)
    traces = [
        ("browser", participant.browser, Q(browser=participant.browser) & (here | elsewhere)),
        ("submission id", participant.submission_id, Q(submission_id=participant.submission_id) & here),
        ("platform id", participant.external_id, Q(external_id__iexact=participant.external_id) & (here | elsewhere)),
    ]
    for name, value, is_same in traces:
        other = finished.filter(is_same).first() if value else None
        if other:
            who = str(other) if other.study_id == participant.study_id else f"someone in the study {other.study}"
            return f"has the same {name} as {who}"
    return ""
