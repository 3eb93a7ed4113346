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


def remember_origin(origin: str) -> None:
    """So that other commands print links to the port that the server really uses."""
    (settings.DATA_DIR / "address").write_text(origin)


def site_url() -> str:
    remembered = settings.DATA_DIR / "address"
    return str(settings.PUBLIC_URL or (remembered.read_text() if remembered.exists() else DEFAULT_ORIGIN))


def rater_link(study: Study) -> str:
    return site_url() + reverse("entry", args=[study.slug]) + PLATFORM_QUERIES.get(study.spec.recruitment.source, "")
