"""What a study can need next, and the step that meets a need. `next_step.py` chooses one."""

from dataclasses import dataclass
from enum import Enum, auto


class Need(Enum):
    SAMPLE_REPORT = auto()
    TRIAL = auto()
    REVIEW = auto()
    REOPENING = auto()
    RATERS = auto()
    IMPORTED_RATINGS = auto()
    MODEL = auto()
    PUBLICATION = auto()
    COMPARISON = auto()


@dataclass(frozen=True)
class NextStep:
    """How to meet a need, as the overview puts it."""

    title: str
    advice: str
    page: str = ""  # a URL name that takes the slug
    action: str = ""
    address: str = ""  # in place of `page`, for one that is not the study's own
    is_blocking: bool = False  # until it is taken, no rater can enter
