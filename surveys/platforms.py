"""How recruitment platforms send a rater here, and where the rater goes back to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from annotation.limits import NAME_CHARACTERS
from annotation.models import Study
from annotation.piping import fill
from surveys.models import Participant

UNFILLED_PLACEHOLDER = re.compile(r"\{\{.*\}\}|%.*%")


@dataclass(frozen=True)
class Platform:
    name: str
    person_parameter: str
    study_parameter: str = ""
    submission_parameter: str = ""
    completion_url: str = ""


PLATFORMS = {
    "prolific": Platform(
        "Prolific", "PROLIFIC_PID", "STUDY_ID", "SESSION_ID", "https://app.prolific.com/submissions/complete?cc={code}"
    ),
    "sona": Platform("SONA", "id"),
    "connect": Platform("Connect", "participantId", "projectId", "assignmentId"),
}


@dataclass(frozen=True)
class Arrival:
    """Who the entry link says this is. All is empty for a plain link."""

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
    return Arrival()


def completion_url(participant: Participant) -> str:
    completion, platform = participant.study.spec.completion, PLATFORMS.get(participant.platform)
    url = completion.url or (platform.completion_url if platform else "")
    return fill(url, {"code": quote(completion.code or ""), "id": quote(participant.external_id, safe="")})
