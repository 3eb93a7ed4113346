"""The shape of a study file. Rules that span several of its parts are in `files.study_rules`."""

from annotation.spec.analysis import Headline, MeasureSpec, Questionnaire
from annotation.spec.checks import (
    AskedCheck,
    Check,
    ComprehensionCheck,
    DuplicateCheck,
    GoldCheck,
    HoneypotCheck,
    InstructedCheck,
    MinimumTimeCheck,
    ScreenerCheck,
    StraightLiningCheck,
)
from annotation.spec.parts import Code, Key, Names, Part, Slug, Text, WebAddress
from annotation.spec.questions import (
    BaseQuestion,
    LoopEntry,
    MultiQuestion,
    Option,
    Options,
    PickAndRateQuestion,
    PickQuestion,
    QuestionSpec,
    SingleQuestion,
    TextQuestion,
)
from annotation.spec.recruitment import Completion, Exit, Recruitment
from annotation.spec.study import Consent, Contact, StudySpec

__all__ = [
    "AskedCheck",
    "BaseQuestion",
    "Check",
    "Code",
    "Completion",
    "ComprehensionCheck",
    "Consent",
    "Contact",
    "DuplicateCheck",
    "Exit",
    "GoldCheck",
    "Headline",
    "HoneypotCheck",
    "InstructedCheck",
    "Key",
    "LoopEntry",
    "MeasureSpec",
    "MinimumTimeCheck",
    "MultiQuestion",
    "Names",
    "Option",
    "Options",
    "Part",
    "PickAndRateQuestion",
    "PickQuestion",
    "QuestionSpec",
    "Questionnaire",
    "Recruitment",
    "ScreenerCheck",
    "SingleQuestion",
    "Slug",
    "StraightLiningCheck",
    "StudySpec",
    "Text",
    "TextQuestion",
    "WebAddress",
]
