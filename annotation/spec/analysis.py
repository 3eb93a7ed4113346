"""What a study file says about its analysis."""

from typing import Annotated

from pydantic import Field

from annotation import limits
from annotation.spec.parts import Key, Names, Part
from annotation.spec.questions import QuestionSpec


class MeasureSpec(Part):
    """A yes-or-no label on an answer: yes when the answer to a question in `of` holds an option in `any_of`."""

    key: Key
    label: str = ""
    of: Annotated[Names, Field(min_length=1)]
    any_of: Annotated[Names, Field(min_length=1)]


class Headline(Part):
    """The measures with which the report opens."""

    title: str = ""
    measures: Names = []


class Questionnaire(Part):
    """The part of a study file that the analysis needs."""

    title: Annotated[str, Field(max_length=limits.NAME_CHARACTERS)] = ""
    items_note: str = ""
    credit: str = ""  # whose data this is, and under what licence; it follows into reports and exports
    questions: Annotated[list[QuestionSpec], Field(min_length=1)]
    measures: list[MeasureSpec] = []
    headline: Headline = Headline()
