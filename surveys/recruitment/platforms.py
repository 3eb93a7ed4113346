"""How recruitment platforms send a rater here, and where the rater goes back to."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from annotation.limits import NAME_CHARACTERS
from annotation.models import Study
from annotation.questions.placeholders import fill
from annotation.spec.platforms import ANY_ID_PATTERN, PLATFORMS
from annotation.spec.recruitment import PROLIFIC_ID_PATTERN
from surveys.models import Participant

UNFILLED_PLACEHOLDER = re.compile(r"\{\{.*\}\}|%.*%")
INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")  # these come along with a pasted id
PROLIFIC_MAIL = "@email.prolific.com"  # each participant has this address, which a browser offers for their id
PROLIFIC_ID = re.compile(rf"({PROLIFIC_ID_PATTERN})(@email\.prolific\.(com|co|ac))?")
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
        value = INVISIBLE.sub("", str(query.get(parameter, ""))).strip()
        usable = value.isprintable() and len(value) <= NAME_CHARACTERS and not UNFILLED_PLACEHOLDER.fullmatch(value)
        return value if usable else ""

    person = read(platform.person_parameter)
    if person:
        submission = read(platform.submission_parameter)
        return Arrival(key, normalised(person, key), read(platform.study_parameter), normalised(submission, key))
    return Arrival() if source in PLATFORMS else Arrival(external_id=read(OWN_ID_PARAMETER))


def normalised(given_id: str, platform: str) -> str:
    """The id as its platform writes it. One that is not the platform's stays as it was given."""
    plain = unicodedata.normalize("NFKC", given_id).replace(" ", "")  # a phone's keyboard may type wide characters
    if platform == "prolific":
        found = PROLIFIC_ID.fullmatch(plain.lower())
        return found[1] if found else given_id
    return plain if re.fullmatch(PLATFORMS[platform].id_pattern, plain) else given_id


def spellings(study: Study, arrival: Arrival) -> list[str]:
    """The ways in which this person's id may be stored, since a stored id may be as it was typed."""
    person = arrival.external_id
    if study.spec.recruitment.source not in PLATFORMS and not PROLIFIC_ID.fullmatch(person):
        return [person]
    return [person, person.lower(), person.upper(), person + PROLIFIC_MAIL]


def is_trial(study: Study, arrival: Arrival) -> bool:
    """Whether they came through Prolific's preview, which sends a session id that is no submission's."""
    is_from_prolific = study.spec.recruitment.source == "prolific" and bool(arrival.submission_id)
    return is_from_prolific and not re.fullmatch(PROLIFIC_ID_PATTERN, arrival.submission_id)


def has_wrong_id(study: Study, arrival: Arrival) -> bool:
    """Whether the study's platform could not pay this id. A preview's may be made up."""
    platform = PLATFORMS.get(study.spec.recruitment.source)
    if not (platform and arrival.external_id):
        return False
    pattern = ANY_ID_PATTERN if is_trial(study, arrival) else platform.id_pattern
    return not re.fullmatch(pattern, arrival.external_id)


def way_back(study: Study, outcome: str, platform: str, external_id: str) -> tuple[str, str]:
    """The code and the link for one outcome. Either may be empty."""
    given = study.spec.completion.exit_for(outcome)
    code = given.code or ""
    url = given.url or ""
    if not url and platform and code:
        url = PLATFORMS[platform].completion_url
    return code, fill(url, {"code": quote(code), "id": quote(external_id, safe="")})


def completion_url(participant: Participant) -> str:
    _, url = way_back(participant.study, participant.outcome, participant.platform, participant.external_id)
    return url
