"""What Prolific has to do with exports and erasure."""

import logging
from collections.abc import Collection

from annotation.models import AuditEntry, Study
from surveys.prolific.client import Client
from surveys.prolific.errors import ProlificError
from surveys.prolific.profiles import PREFIX, forget_profile
from surveys.prolific.reconciling import reconcile

UNCHECKED = "Prolific could not be asked who has returned, so this export may hold answers that should be left out."

logger = logging.getLogger(__name__)


def recheck_statuses(study: Study) -> str | None:
    """A rater can return after finishing, to keep their answers out. An outage holds no export up, but is told."""
    if not study.listings.exists() or not study.participants.exclude(external_id="").exists():
        return None
    try:
        with Client(retries=1, timeout=10) as client:
            reconcile(study, client)
    except ProlificError as error:
        logger.warning("%s %s", UNCHECKED, error)
        study.listings.update(is_stale=True)
        AuditEntry.objects.create(study=study, actor="Bystander", action="exported unchecked", detail=UNCHECKED)
        return UNCHECKED
    return None


def forget_profiles(study: Study, external_ids: Collection[str] | None) -> None:
    participants = study.participants.filter(respondent__demographics__icontains=PREFIX).select_related("respondent")
    if external_ids is not None:
        participants = participants.filter(external_id__in=external_ids)
    for participant in participants:
        forget_profile(participant.respondent)
