"""How recruitment platforms send a rater here, and where the rater goes back to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from annotation.limits import NAME_CHARACTERS
from annotation.models import Study
from annotation.piping import fill
from annotation.platforms import PLATFORMS
from surveys.models import Participant

UNFILLED_PLACEHOLDER = re.compile(r"\{\{.*\}\}|%.*%")
OWN_ID_PARAMETER = "rater"  # in a plain link: an id that the researcher chose, with no platform behind it


@dataclass(frozen=True)
class Arrival:
    """Who the entry link says this is. A plain link has no platform, and may have no id."""

    platform: str = ""
    external_id: str = ""
    platform_study_id: str = ""
    submission_id: str = ""


def read_arrival(study: Study, query: Mapping[str, object]) -> Arrival:
    source = study.spec.recruitment.source
    key = source if source in PLATFORMS else "prolific"  # a plain-link study still keeps an id that it is sent
    platform = PLATFORMS[key]

    def read(parameter: str) -> str:
        value = str(query.get(parameter, "")).strip()
        usable = value.isprintable() and len(value) <= NAME_CHARACTERS and not UNFILLED_PLACEHOLDER.fullmatch(value)
        return value if usable else ""

    if person := read(platform.person_parameter):
        return Arrival(key, person, read(platform.study_parameter), read(platform.submission_parameter))
    return Arrival() if source in PLATFORMS else Arrival(external_id=read(OWN_ID_PARAMETER))


def way_back(study: Study, outcome: str, platform: str, external_id: str) -> tuple[str, str]:
    """The code and the link for one outcome. Either may be empty."""
    given = study.spec.completion.exit_for(outcome)
    url = given.url or (PLATFORMS[platform].completion_url if platform and given.code else "")
    return given.code or "", fill(url, {"code": quote(given.code or ""), "id": quote(external_id, safe="")})


def completion_url(participant: Participant) -> str:
    return way_back(participant.study, participant.outcome, participant.platform, participant.external_id)[1]
