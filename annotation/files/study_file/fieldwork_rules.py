"""Rules on checks and translations, for a study file whose shape is sound. A check that cannot work is a fault."""

from collections.abc import Iterator, Sequence

from annotation.errors import counted, quote, suggest
from annotation.files.study_file.items import ItemRow
from annotation.files.study_file.rules import expected_answer_problems
from annotation.files.study_file.shape import Problem
from annotation.questions.instrument import Instrument
from annotation.spec import (
    AskedCheck,
    Check,
    GoldCheck,
    MinimumTimeCheck,
    ScreenerCheck,
    StraightLiningCheck,
    StudySpec,
)
from annotation.spec.recruitment import EARLY_OUTCOMES
from annotation.studies.texts import own_texts, placeholder_mismatch, shown_columns

RESERVED_KEYS = ("review", "withdrew", "returned")  # reasons for a standing that are no check's


def fieldwork_problems(spec: StudySpec) -> Iterator[Problem]:
    yield from expected_answer_problems(spec.model_dump())
    for index, check in enumerate(spec.checks):
        for key, message in check_problems(check, spec):
            yield ("checks", index, key), message
    yield from translation_problems(spec)
    codes = [spec.completion.code]
    for outcome in EARLY_OUTCOMES:
        if (code := spec.completion.exit_for(outcome).code) and code in codes and spec.recruitment.source == "prolific":
            yield ("completion", outcome), f"Prolific needs a different code for each outcome, and {code} is in use."
        codes.append(code)
    if "human" in spec.cohorts and len(spec.cohorts) > 1:
        yield ("cohorts",), "'human' is the name of a study's only cohort. Choose another."


def fieldwork_warnings(spec: StudySpec, items: Sequence[ItemRow]) -> Iterator[Problem]:
    """What the study can run with, though not as its file says."""
    scenarios = len({item.scenario or position for position, item in enumerate(items)})
    if "items_per_rater" in spec.model_fields_set and 0 < scenarios < spec.items_per_rater:
        if scenarios == len(items):
            cause = f"the study has only {counted(scenarios, 'item')}"
        else:
            cause = f"the items make only {counted(scenarios, 'scenario')}, and nobody gets two twins"
        yield ("items_per_rater",), f"is {spec.items_per_rater:,}, but {cause}. Each rater will get {scenarios:,}."


def check_problems(check: Check, spec: StudySpec) -> Iterator[tuple[str, str]]:
    if check.key in RESERVED_KEYS:
        yield "key", f"{quote(check.key)} is reserved. Choose another."
    match check:
        case AskedCheck(expect=str(expected)) if {expected, *check.also_accept} >= {o.value for o in check.options}:
            yield "also_accept", "accepts every option, so nobody could fail."
        case GoldCheck():
            yield from gold_problems(check, spec)
        case ScreenerCheck():
            yield from screener_problems(check, spec)
        case StraightLiningCheck():
            questions = Instrument(spec.questions).questions
            given = spec.items_per_rater * sum(question.type in ("choice", "scale") for question in questions)
            if given < check.min_answers:
                yield "min_answers", f"is {check.min_answers}, but a rater gives {counted(given, 'single answer')}."
        case MinimumTimeCheck() if check.seconds < 1:
            yield "seconds", "is under one second, so nobody could fail."


def gold_problems(check: GoldCheck, spec: StudySpec) -> Iterator[tuple[str, str]]:
    variables = Instrument(spec.questions).variables
    for key, accepted in check.expect.items():
        if key not in variables or not variables[key].options:
            yield "expect", f"there is no variable {quote(key)} with options.{suggest(key, variables)}"
        else:
            yield from (("expect", problem) for problem in accepted_problems(accepted, variables[key].values))
    for name in sorted({*shown_columns(spec)[1:]} - {name.casefold() for name in check.columns}):
        yield "columns", f"needs {quote(name)}, which the questions pipe in."


def screener_problems(check: ScreenerCheck, spec: StudySpec) -> Iterator[tuple[str, str]]:
    known = {question.key: question for question in Instrument(spec.demographics).questions if not question.turn}
    if check.question not in known or not known[check.question].options:
        missing = f"there is no demographic question {quote(check.question)} with options."
        yield "question", missing + suggest(check.question, known)
    else:
        question = known[check.question]
        values = [option.value for option in question.options]
        can_give_none = question.optional or question.takes_picks
        yield from (("allow", problem) for problem in accepted_problems(check.allow, values, can_give_none))


def accepted_problems(accepted: Sequence[str], values: Sequence[str], can_give_none: bool = False) -> Iterator[str]:
    yield from (f"{quote(v)} is not one of the options ({', '.join(values)})." for v in accepted if v not in values)
    if {*accepted} >= {*values} and not can_give_none:
        yield "accepts every option, so nobody could fail."


def translation_problems(spec: StudySpec) -> Iterator[Problem]:
    own = own_texts(spec)
    for language, texts in spec.translations.items():
        if language not in spec.languages[1:]:
            yield ("languages",), f"must list {quote(language)} after the first, since there are texts in it."
        for place, text in texts.items():
            if place not in own:
                yield ("languages",), f"there is no text at {place} to translate.{suggest(place, own)}"
            elif mismatch := placeholder_mismatch(own[place], text):
                yield ("languages",), f"in {place}.{language}, {mismatch}"
