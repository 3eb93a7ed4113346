"""Limits how fast a plain link lets people in, so that a script cannot make raters without end.

Like the limit on sign-ins, it counts rows and never looks at an address. So a classroom behind one address is
treated like as many people at home.
"""

import math
from datetime import datetime, timedelta

from django.conf import settings

from annotation.models import Study
from surveys.recruitment.platforms import Arrival

WINDOW = timedelta(minutes=5)


def seconds_until_entry(study: Study, arrival: Arrival, now: datetime) -> int:
    """How long a newcomer must wait. Someone whom a platform sent never waits, since they hold a paid place there."""
    if arrival.platform:
        return 0
    limit = settings.ENTRY_LIMIT
    latest_first = study.respondents.filter(participant__platform="").order_by("-pk")
    consent_times = latest_first.values_list("participant__consented_at", flat=True)
    for consented_at in consent_times[limit - 1 : limit]:  # a place comes free when this one leaves the window
        return max(0, math.ceil((consented_at + WINDOW - now).total_seconds()))
    return 0
