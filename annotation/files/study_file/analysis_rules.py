"""Faults in the keys that shape the analysis.

Each problem's location starts with its key. The analysis passes over whatever does not apply to a study, so the
problems of an inherited key can be ignored.
"""

from collections.abc import Collection, Iterator

from django.conf import settings
from pydantic import TypeAdapter

from annotation.errors import quote, suggest
from annotation.files.study_file.entries import (
    MEASURE,
    QUESTION,
    Data,
    keys_of,
    sound_entries,
    sound_questions,
    texts_in,
)
from annotation.files.study_file.shape import Problem
from annotation.questions.instrument import expand, make_question
from annotation.questions.measures import contrasted, curves_of, measures_on, questions_named, turn_of
from annotation.questions.off_scale import off_scale_advice
from annotation.questions.placeholders import placeholders
from annotation.questions.question import Question
from annotation.questions.variables import VariableKind
from annotation.spec import ContrastSpec, CurveSpec

CONTRAST, CURVE = TypeAdapter(ContrastSpec), TypeAdapter(CurveSpec)
CLAIM_PLACEHOLDERS = ("who", "what")


def analysis_problems(data: Data, columns: Collection[str] | None) -> Iterator[Problem]:
    """Finds the faults in those keys. `columns` is None when there are no items to look at."""
    questions = sound_questions(data)
    are_all_sound = {question.family for question in questions} == set(keys_of(data, "questions"))
    if are_all_sound:  # or else these would only echo a question's own fault
        yield from contrast_problems(data, questions)
        yield from curve_problems(data, questions)
    yield from claim_problems(data)
    yield from name_problems(data, columns)
    yield from model_group_problems(data)


def analysis_warnings(data: Data) -> Iterator[Problem]:
    """What is allowed, but likely to mislead."""
    for index, spec in sound_entries(data.get("questions"), QUESTION).items():
        question = expand(spec)[0]
        advice = off_scale_advice(question)
        if advice:
            yield ("questions", index, question.scale_key), advice


def contrast_problems(data: Data, questions: list[Question]) -> Iterator[Problem]:
    known: set[str] = set()
    for question in questions:
        known.update([question.key, question.family, turn_of(question)])
    for index, spec in sound_entries(data.get("contrasts"), CONTRAST).items():
        where = ("contrasts", index, "between")
        unknown = [name for name in spec.between if name not in known]
        if unknown:
            yield where, f"there is no question or for_each turn {quote(unknown[0])}.{suggest(unknown[0], known)}"
        elif not contrasted(spec, questions):
            yield where, "must name two questions with an option in common, or two turns of one question."


def curve_problems(data: Data, questions: list[Question]) -> Iterator[Problem]:
    measures = measures_on(sound_entries(data.get("measures"), MEASURE).values(), questions)
    known = keys_of(data, "measures")
    for index, curve in sound_entries(data.get("curves"), CURVE).items():
        outcomes = [measure.question for measure in measures if measure.spec.key == curve.measure]
        if curve.measure not in known:
            advice = suggest(curve.measure, known)
            yield ("curves", index, "measure"), f"there is no measure {quote(curve.measure)}.{advice}"
            continue
        if not questions_named(curve.of, outcomes):
            yield ("curves", index, "of"), f"{quote(curve.measure)} is not a measure of {quote(curve.of)}."
            continue
        for name in curve.predictors:
            if not curves_of(curve.model_copy(update={"predictors": [name]}), measures, questions):
                rule = "a scale or pick_and_rate question with the outcome's turns, or with none"
                yield ("curves", index, "predictors"), f"{quote(name)} is not {rule}."
        picks = {one.predictor.pick.value for one in curves_of(curve, measures, questions) if one.predictor.pick}
        for name in curve.charted:
            if name not in picks:
                yield ("curves", index, "charted"), f"{quote(name)} is not a pick of a predictor.{suggest(name, picks)}"


def claim_problems(data: Data) -> Iterator[Problem]:
    known = keys_of(data, "questions")
    for location, wording in texts_in(data.get("claims"), ("claims",)):
        key = location[-1]
        if len(location) != 2 or not isinstance(key, str):
            continue
        names = set(placeholders(wording))
        if key not in known:
            yield location, f"there is no question {quote(key)}.{suggest(key, known)}"
        elif "what" not in names or not names.issubset(CLAIM_PLACEHOLDERS):
            yield location, "must hold {what}, may hold {who}, and can hold no other placeholder."


def name_problems(data: Data, columns: Collection[str] | None) -> Iterator[Problem]:
    """Finds names under `splits`, `scoring` and `published` that name nothing."""
    if columns is not None:
        yield from unknown_names(data, ("splits", "items"), columns, "the items have no column", any_case=True)
        complaint = "no demographic question with options is"
        yield from unknown_names(data, ("splits", "raters"), keys_that_group_raters(data), complaint)
    yield from unknown_names(data, ("scoring", "classify"), keys_of(data, "measures"), "there is no measure")
    published = [path.parent.name for path in settings.BUNDLED_STUDIES_DIR.glob("*/published.yaml")]
    yield from unknown_names(data, ("published",), published, "no figures are bundled for")


def keys_that_group_raters(data: Data) -> list[str]:
    """The keys of the demographic questions that are multiple choice, numbers or too faulty to tell, and of scales."""
    specs = sound_entries(data.get("demographics"), QUESTION).values()
    without_groups = [spec.key for spec in specs if not can_group_raters(make_question(spec))]
    return [key for key in keys_of(data, "demographics") if key not in without_groups] + keys_of(data, "scales")


def can_group_raters(question: Question) -> bool:
    return question.is_multiple_choice or question.variable_kind == VariableKind.NUMBER


def unknown_names(
    data: Data, path: tuple[str, ...], known: Collection[str], complaint: str, *, any_case: bool = False
) -> Iterator[Problem]:
    for location, name in texts_in(data.get(path[0]), path[:1]):
        meant = name.strip().casefold() if any_case else name.strip()
        if location[: len(path)] == path and meant and meant not in known:
            yield location, f"{complaint} {quote(name)}.{suggest(name, known)}"


def model_group_problems(data: Data) -> Iterator[Problem]:
    seen: set[str] = set()
    for location, label in texts_in(data.get("model_groups"), ("model_groups",)):
        if label in seen:
            yield location, f"{quote(label)} is listed more than once. A model is in one group."
        seen.add(label)
