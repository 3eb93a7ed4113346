"""Whether a participant has taken part before. The finding names no identifier, so it can outlive them."""

from django.db.models import Q

from annotation.models import Respondent
from annotation.spec import DuplicateCheck
from surveys.models import Participant


def earlier_self(participant: Participant, check: DuplicateCheck) -> str:
    """What shows that they have. A trial, or an attempt that was abandoned, does not count."""
    finished = Participant.objects.filter(finished_at__isnull=False).exclude(pk=participant.pk)
    finished = finished.exclude(respondent__kind=Respondent.Kind.TRIAL)
    here, elsewhere = Q(study=participant.study), Q(study__slug__in=check.studies)
    traces = [
        ("browser", participant.browser, Q(browser=participant.browser) & (here | elsewhere)),
        ("submission id", participant.submission_id, Q(submission_id=participant.submission_id) & here),
        ("platform id", participant.external_id, Q(external_id__iexact=participant.external_id) & (here | elsewhere)),
    ]
    for name, value, is_same in traces:
        if value and (other := finished.filter(is_same).select_related("respondent", "study").first()):
            where = f"{other}" if other.study_id == participant.study_id else f"someone in the study {other.study}"
            return f"has the same {name} as {where}"
    return ""
