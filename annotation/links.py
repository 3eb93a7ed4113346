"""Full addresses, for the places that have no request to take them from."""

from pathlib import Path

from django.conf import settings
from django.urls import reverse

from annotation.models import Study
from annotation.platforms import PLATFORMS

DEFAULT_ORIGIN = "http://127.0.0.1:8000"


def origin_file() -> Path:
    """Written each time that the web server starts."""
    return Path(settings.DATA_DIR, "address")


def remember_origin(origin: str) -> None:
    """So that other commands print links to the port that the server really uses."""
    origin_file().write_text(origin)


def site_url() -> str:
    remembered = origin_file()
    return str(settings.PUBLIC_URL or (remembered.read_text() if remembered.exists() else DEFAULT_ORIGIN))


def rater_link(study: Study, cohort: str = "", language: str = "") -> str:
    platform = PLATFORMS.get(study.spec.recruitment.source)
    parts = [cohort and f"cohort={cohort}", language and f"lang={language}", platform.query if platform else ""]
    query = "&".join(filter(None, parts))
    return site_url() + reverse("entry", args=[study.slug]) + (query and f"?{query}")
