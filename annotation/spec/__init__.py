"""The shape of a study file. Rules that span several of its parts are in `annotation.files.study_file`."""

from annotation.spec.analysis import ContrastSpec, CurveSpec, Headline, MeasureSpec, Questionnaire, Scoring, Splits
from annotation.spec.checks import Check
from annotation.spec.parts import Code, Key, Names, Part, ShownText, Slug, Text, WebAddress
from annotation.spec.questions import BaseQuestion, LoopEntry, Option, Options, QuestionSpec
from annotation.spec.recruitment import Completion, Exit, Recruitment
from annotation.spec.study import Consent, Contact, ScoredScaleSpec, StudySpec

__all__ = [
    "BaseQuestion",
    "Check",
    "Code",
    "Completion",
    "Consent",
    "Contact",
    "ContrastSpec",
    "CurveSpec",
    "Exit",
    "Headline",
    "Key",
    "LoopEntry",
    "MeasureSpec",
    "Names",
    "Option",
    "Options",
    "Part",
    "QuestionSpec",
    "Questionnaire",
    "Recruitment",
    "ScoredScaleSpec",
    "Scoring",
    "ShownText",
    "Slug",
    "Splits",
    "StudySpec",
    "Text",
    "WebAddress",
]
