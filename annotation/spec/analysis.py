"""What a study file says about its analysis."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from annotation import limits
from annotation.spec.parts import ColumnName, Key, NamedColumn, Names, Part, Text, each_once
from annotation.spec.questions import QuestionSpec

TIE = "tie"  # what a preference stores when neither of the pair is preferred


def as_pair(columns: list[str]) -> list[str]:
    if len(columns) not in (0, 2):
        raise ValueError("must name two columns of the items, as in [reply_a, reply_b]")
    if TIE in columns:
        raise ValueError(f"cannot name a column '{TIE}', which is stored when neither is preferred. Rename the column")
    return each_once(columns)


Pair = Annotated[list[NamedColumn], AfterValidator(as_pair)]
Levels = Annotated[list[Text], Field(min_length=2), AfterValidator(each_once)]


class MeasureSpec(Part):
    """A yes-or-no label on an answer: yes when the answer to a question in `of` holds an option in `any_of`."""

    key: Key
    label: str = ""
    phrase: str = ""  # the {what} of the report's opening sentences, such as "step in"
    of: Annotated[Names, Field(min_length=1)]
    any_of: Annotated[Names, Field(min_length=1)]


class Headline(Part):
    """The measures with which the report opens."""

    title: str = ""
    measures: Names = []


class ContrastSpec(Part):
    """The first of two questions, or of two turns of a `for_each`, minus the second."""

    label: Text
    between: Annotated[Names, Field(min_length=2, max_length=2)]


class CurveSpec(Part):
    """How the chance of a measure on the question `of` changes with a scale, or with the strength of a pick."""

    label: Text
    measure: Key
    of: Key
    predictors: Annotated[Names, Field(min_length=1)]
    charted: Names = []  # the picks to draw; all of them if empty


class Splits(Part):
    items: Names = []  # columns of the items file
    raters: Names = []  # keys of demographic questions


class Scoring(Part):
    """The rules on which published studies differ."""

    unit: Literal["item", "scenario"] = "item"
    gold: Literal["majority", "at_least_two"] = "majority"
    ties: Literal["drop", "negative"] = "drop"
    icc: Literal["one_way", "logistic"] = "one_way"
    ratings_for_agreement: Annotated[int, Field(ge=2, le=1_000)] = 2
    classify: Names = []  # measures; all of them if empty
    alt_test_epsilon: Annotated[float, Field(ge=0, le=1)] | None = None


class Questionnaire(Part):
    """The part of a study file that the analysis needs."""

    title: Annotated[str, Field(max_length=limits.NAME_CHARACTERS)] = ""
    items_note: str = ""
    credit: str = ""  # whose data this is, and under what licence; it follows into reports and exports
    population: str = ""  # who the raters are, such as "US adults on Prolific"
    item_format: Literal["text", "markdown", "chat"] = "text"
    pair: Pair = []  # two columns that are shown side by side
    image: ColumnName = ""  # the column that names each item's image
    factors: dict[NamedColumn, Levels] = {}  # by column; the first level is the reference
    questions: Annotated[list[QuestionSpec], Field(min_length=1)]
    measures: list[MeasureSpec] = []
    headline: Headline = Headline()
    claims: dict[str, Text] = {}  # by question key, how the report words a gap: "expects {who} to {what}"
    contrasts: list[ContrastSpec] = []
    curves: list[CurveSpec] = []
    splits: Splits = Splits()
    model_groups: dict[Key, Names] = {}
    scoring: Scoring = Scoring()
    baseline_cohort: str = ""
    pool_cohorts: bool = False
    published: str = ""  # a bundled study whose published figures stand beside this study's

    @field_validator("questions")
    @classmethod
    def know_the_pair(cls, questions: list[QuestionSpec], info: ValidationInfo) -> list[QuestionSpec]:
        pair = info.data.get("pair")
        return [question.with_pair(pair) for question in questions] if pair else questions
