"""Turns a model judge's verdicts into an ordinary study, whose report gives the judge's agreement with people."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from django.db import transaction
from pydantic import ValidationError

from annotation import limits
from annotation.errors import BystanderError, quote
from annotation.files.study_file.items import ItemRow
from annotation.files.study_file.reading import StudyFile
from annotation.files.study_file.shape import shape_problems
from annotation.models import Membership, Respondent, Response, Role, Study
from annotation.questions.instrument import Instrument
from annotation.questions.spelling import storable
from annotation.questions.variables import Answers
from annotation.spec import QuestionSpec, StudySpec
from annotation.studies.lifecycle import create_study

T = TypeVar("T")

DEFAULT_AUDIT_ITEMS, MOST_AUDIT_ITEMS = 100, 2_000


@dataclass(frozen=True)
class JudgedItem:
    key: str
    text: str  # what the judge saw, and nothing of its verdict
    answers: Answers  # the judge's, by variable key
    scenario: str = ""  # no rater gets two items that share one
    columns: dict[str, str] = field(default_factory=dict)  # for the questions' placeholders, and to group results


def audit_sample(population: Sequence[T], size: int, seed: int = 0) -> list[T]:
    """A simple random sample, so that agreement on it estimates agreement on the whole."""
    return Random(seed).sample(population, min(size, len(population)))


@transaction.atomic
def create_judge_audit(
    *,
    slug: str,
    title: str,
    questions: Sequence[QuestionSpec | Mapping[str, Any]],
    items: Sequence[JudgedItem],
    judge: str,
    actor: str,
    owner_ids: Iterable[int] = (),
    is_simulation: bool = False,
    **study_keys: Any,
) -> Study:
    """Makes a draft study with the judge as a model source. `study_keys` are further keys of a study file."""
    if not 0 < len(items) <= MOST_AUDIT_ITEMS:
        raise BystanderError(
            f"An audit takes from 1 to {MOST_AUDIT_ITEMS:,} judged items, and there are {len(items):,}."
        )
    if len({item.key for item in items}) < len(items):
        raise BystanderError("Each judged item needs a key of its own.")
    keys = {"slug": slug, "title": title[: limits.NAME_CHARACTERS], "items": "items.csv", "questions": list(questions)}
    spec = checked_spec(keys | study_keys)
    instrument = Instrument(spec.questions)
    verdicts = {item.key: checked_answers(item, instrument) for item in items}
    rows = [ItemRow(item.key, checked_text(item), item.scenario, item.columns) for item in items]
    if Study.objects.filter(slug=spec.slug).exists():
        raise BystanderError(f"The study {quote(spec.slug)} already exists. Give the audit another slug.")
    study = create_study(StudyFile(spec, rows), actor=actor, is_simulation=is_simulation)
    source = Respondent.objects.create(
        study=study,
        label=judge[: limits.NAME_CHARACTERS],
        kind=Respondent.Kind.MODEL,
        standing=Respondent.Standing.INCLUDED,
        is_imported=True,
    )
    stored = study.items.values_list("pk", "key")
    Response.objects.bulk_create(Response(respondent=source, item_id=pk, answers=verdicts[key]) for pk, key in stored)
    Membership.objects.bulk_create(Membership(study=study, user_id=pk, role=Role.OWNER) for pk in set(owner_ids))
    return study


def checked_spec(data: dict[str, Any]) -> StudySpec:
    try:
        return StudySpec.model_validate(data)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, location))}: {message}" for location, message in shape_problems(error))
        raise BystanderError(" ".join(problems)) from None


def checked_text(item: JudgedItem) -> str:
    if len(item.text) > limits.ITEM_CHARACTERS:
        raise BystanderError(f"The item {quote(item.key)} is over the limit of {limits.ITEM_CHARACTERS:,} characters.")
    return storable(item.text)


def checked_answers(item: JudgedItem, instrument: Instrument) -> Answers:
    unknown = sorted(item.answers.keys() - instrument.variables.keys())
    if unknown:
        raise BystanderError(f"The judge answered {quote(unknown[0])}, which is not one of the audit's variables.")
    try:
        asked = [question.for_item(item.columns) for question in instrument.questions]
        variables = {variable.key: variable for question in asked for variable in question.variables}
        return {key: value and variables[key].read(value) for key, value in item.answers.items()}
    except ValueError as problem:
        raise BystanderError(f"In the judge's answer on {quote(item.key)}, {problem}.") from None
