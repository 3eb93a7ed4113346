"""What each recruitment platform calls the parts of an entry link."""

from dataclasses import dataclass

from annotation.spec.recruitment import PROLIFIC_ID_PATTERN

ANY_ID_PATTERN = r"[\w-]+"


@dataclass(frozen=True)
class Platform:
    name: str
    person_parameter: str
    study_parameter: str = ""
    submission_parameter: str = ""
    completion_url: str = ""
    query: str = ""  # what a researcher pastes into the platform, which fills in the placeholders
    id_pattern: str = ANY_ID_PATTERN  # of the ids that it can pay


PLATFORMS = {
    "prolific": Platform(
        "Prolific",
        "PROLIFIC_PID",
        "STUDY_ID",
        "SESSION_ID",
        completion_url="https://app.prolific.com/submissions/complete?cc={code}",
        query="PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        id_pattern=PROLIFIC_ID_PATTERN,
    ),
    "sona": Platform("SONA", "id", query="id=%SURVEY_CODE%", id_pattern="[0-9]+"),
    "connect": Platform("Connect", "participantId", "projectId", "assignmentId"),
}
