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
    """0 for anyone whom a platform sent, since they hold a paid place there."""
    if arrival.platform:
        return 0
    limit = settings.ENTRY_LIMIT
    latest_first = study.respondents.filter(participant__platform="").order_by("-pk")
    for consented_at in latest_first.values_list("participant__consented_at", flat=True)[limit - 1 : limit]:
        return max(0, math.ceil((consented_at + WINDOW - now).total_seconds()))
    return 0
