"""Rules on checks, translations, completion codes and cohorts, for a study file whose shape is sound."""

from collections.abc import Iterator, Sequence

from django.utils import timezone

from annotation.errors import counted, quote, suggest
from annotation.files.study_file.items import ItemRow
from annotation.files.study_file.panel_rules import panel_problems, panel_warnings
from annotation.files.study_file.rules import expected_answer_problems
from annotation.files.study_file.shape import Problem
from annotation.questions.spelling import composed
from annotation.spec import StudySpec
from annotation.spec.check_evidence import StudyOutline
from annotation.spec.recruitment import EARLY_OUTCOMES
from annotation.studies.texts import own_texts, placeholder_mismatch, shown_columns

RESERVED_KEYS = ("review", "withdrew", "returned")  # reasons for a standing that are no check's


def fieldwork_problems(spec: StudySpec) -> Iterator[Problem]:
    yield from expected_answer_problems(spec.model_dump())
    yield from check_problems(spec)
    yield from translation_problems(spec)
    yield from completion_code_problems(spec)
    yield from panel_problems(spec)
    if "human" in spec.cohorts and len(spec.cohorts) > 1:
        yield ("cohorts",), "'human' is the name of a study's only cohort. Choose another."


def completion_code_problems(spec: StudySpec) -> Iterator[Problem]:
    if spec.recruitment.source != "prolific":
        return
    in_use = [spec.completion.code]
    for outcome in EARLY_OUTCOMES:
        code = spec.completion.exit_for(outcome).code
        if code and code in in_use:
            yield ("completion", outcome), f"Prolific needs a different code for each outcome, and {code} is in use."
        in_use.append(code)


def date_warnings(spec: StudySpec) -> Iterator[Problem]:
    due = spec.delete_identifiers_on
    if due and due <= timezone.now().date():
        yield ("delete_identifiers_on",), f"{due} is not in the future, so the study cannot be opened to raters."


def fieldwork_warnings(spec: StudySpec, items: Sequence[ItemRow]) -> Iterator[Problem]:
    """What the study can run with, though not as its file says."""
    yield from panel_warnings(spec)
    yield from scenario_warnings(items)
    scenarios = len({item.scenario or position for position, item in enumerate(items)})
    if "items_per_rater" in spec.model_fields_set and not spec.is_panel and 0 < scenarios < spec.items_per_rater:
        if scenarios == len(items):
            cause = f"the study has only {counted(scenarios, 'item')}"
        else:
            cause = f"the items make only {counted(scenarios, 'scenario')}, and nobody gets two twins"
        yield ("items_per_rater",), f"is {spec.items_per_rater:,}, but {cause}. Each rater will get {scenarios:,}."


def scenario_warnings(items: Sequence[ItemRow]) -> Iterator[Problem]:
    """Finds the first two scenarios whose names differ only in case, spacing or the form of an accent."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(item.scenario for item in items if item.scenario):
        other = spellings.setdefault("".join(composed(name).casefold().split()), name)
        if other != name:
            advice = "so their items are not twins, and a rater may get both. If they are one, spell them alike."
            yield ("items",), f"the scenarios {quote(other)} and {quote(name)} count as two, {advice}"
            return


def check_problems(spec: StudySpec) -> Iterator[Problem]:
    outline = StudyOutline(spec.questions, spec.demographics, spec.items_per_rater, shown_columns(spec)[1:])
    for index, check in enumerate(spec.checks):
        if check.key in RESERVED_KEYS:
            yield ("checks", index, "key"), f"{quote(check.key)} is reserved. Choose another."
        for key, message in check.faults(outline):
            yield ("checks", index, key), message


def translation_problems(spec: StudySpec) -> Iterator[Problem]:
    own = own_texts(spec)
    for language, texts in spec.translations.items():
        if language not in spec.languages[1:]:
            yield ("languages",), f"must list {quote(language)} after the first, since there are texts in it."
        for place, text in texts.items():
            if place not in own:
                yield ("languages",), f"there is no text at {place} to translate.{suggest(place, own)}"
                continue
            mismatch = placeholder_mismatch(own[place], text)
            if mismatch:
                yield ("languages",), f"in {place}.{language}, {mismatch}"
