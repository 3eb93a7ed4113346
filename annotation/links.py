"""Full addresses, for the places that have no request to take them from."""

from django.conf import settings
from django.urls import reverse

from annotation.models import Study

DEFAULT_ORIGIN = "http://127.0.0.1:8000"

# What a researcher pastes into each platform, which fills in the placeholders.
PLATFORM_QUERIES = {
    "prolific": "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
    "sona": "?id=%SURVEY_CODE%",
}


def site_url(local_origin: str = DEFAULT_ORIGIN) -> str:
    return str(settings.PUBLIC_URL or local_origin)


def rater_link(study: Study, local_origin: str = DEFAULT_ORIGIN) -> str:
    query = PLATFORM_QUERIES.get(study.spec.recruitment.source, "")
    return f"{site_url(local_origin)}{reverse('entry', args=[study.slug])}{query}"
