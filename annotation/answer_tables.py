"""A study's answers and items as tables. Each yields its header, then its rows."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.files.csv_out import Cell, Rows
from annotation.files.ratings import COLUMNS, DEMOGRAPHICS, DETAIL_COLUMNS, ITEM, ORDER, wide_name
from annotation.files.values import write_list
from annotation.instrument import Answers, Variable
from annotation.measures import measures_of
from annotation.models import Respondent, Response, Study
from annotation.sources import included_responses


class Sheet(NamedTuple):
    """One response, with what the tables say about its respondent and item."""

    respondent: str
    kind: str
    cohort: str
    item: str
    scenario: str
    sample: int
    answers: Answers
    option_order: dict[str, list[str]]
    language: str
    position: int | None
    seconds: float | None
    is_late: bool
    answered_at: datetime | None
    demographics: Answers | None = None

    @property
    def details(self) -> tuple[Cell, ...]:
        late = "true" if self.is_late else "false"
        return self.language, self.position, self.seconds, late, timestamp(self.answered_at)


SHEET_FIELDS = (
    "respondent__label", "respondent__kind", "respondent__cohort", "item__key", "item__scenario", "sample",
    "answers", "option_order", "language", "position", "seconds", "is_late", "created_at",
)  # fmt: skip


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def exported_responses(study: Study) -> QuerySet[Response]:
    return included_responses(study).filter(respondent__has_left=False).order_by("respondent_id", "item_id", "sample")


def sheets_of(responses: QuerySet[Response], *more_fields: str) -> Iterator[Sheet]:
    return (Sheet(*row) for row in responses.values_list(*SHEET_FIELDS, *more_fields).iterator())


def baseline_rows(study: Study) -> Rows:
    """Cohorts never pool, so a study that has them gets a column that names each row's."""
    responses = exported_responses(study).exclude(respondent__kind=Respondent.Kind.MODEL)
    has_cohorts = study.respondents.exclude(cohort="").exists()
    yield ("item", "question", "option", "count", "n", "share", *["cohort"] * has_cohorts)
    variables = [variable for variable in study.instrument.variables.values() if variable.options]
    rows = responses.order_by("respondent__cohort", "item__position").values_list(
        "respondent__cohort", "item__key", "answers"
    )
    for (cohort, item), group in groupby(rows.iterator(), key=itemgetter(0, 1)):
        sheets = [answers for _, _, answers in group]
        for variable in variables:
            asked = [answers[variable.key] for answers in sheets if variable.key in answers]
            answered = len(asked) - asked.count(None)
            for value in variable.values if asked else ():
                count = asked.count(value)
                share = count / answered if answered else None
                yield (item, variable.key, value, count, answered, share, *[cohort] * has_cohorts)


def long_rows(study: Study, sheets: Iterable[Sheet] | None = None) -> Rows:
    yield (*COLUMNS, "sample", "scenario", "cohort", *DETAIL_COLUMNS, "option_order")
    questions = {
        variable.key: question.key for question in study.instrument.questions for variable in question.variables
    }
    for sheet in sheets_of(exported_responses(study)) if sheets is None else sheets:
        answers, before = sheet.answers, (sheet.respondent, sheet.kind, sheet.item)
        after = (sheet.sample, sheet.scenario, sheet.cohort, *sheet.details)
        orders = {key: write_list(order) for key, order in sheet.option_order.items()}
        for key, question in questions.items():
            if (value := answers.get(key)) is not None:
                yield (*before, key, value, *after, orders.get(question))


def wide_rows(study: Study, sheets: Iterable[Sheet] | None = None) -> Rows:
    """One row for each response, with all that a mixed model needs beside it."""
    variables, demographics = study.instrument.variables, study.demographics.variables
    measures = {m.variable.key: m.positive_values() for m in measures_of(study.spec.measures, study.instrument)}
    shuffled = [question.key for question in study.instrument.questions if question.shuffle]
    items = dict(study.items.values_list("key", "columns"))
    item_columns = [name for name in column_names(items.values()) if not name.startswith("text.")]
    yield (
        *("respondent", "kind", "item", "sample", "scenario", "cohort", *DETAIL_COLUMNS),
        *map(wide_name, [*variables, *measures]),
        *(ORDER + key for key in shuffled),
        *(ITEM + name for name in item_columns),
        *(DEMOGRAPHICS + key for key in demographics),
    )
    numbers = {key: numbers_for(variable) for key, variable in (variables | demographics).items()}
    for sheet in sheets_of(exported_responses(study), "respondent__demographics") if sheets is None else sheets:
        answers, personal = sheet.answers, sheet.demographics or {}
        yield (
            *(sheet.respondent, sheet.kind, sheet.item, sheet.sample, sheet.scenario, sheet.cohort, *sheet.details),
            *(numbers[key].get(value := answers.get(key), value) for key in variables),
            *(measured(answers, positive) for positive in measures.values()),
            *(write_list(sheet.option_order.get(key, ())) for key in shuffled),
            *(items[sheet.item].get(name) for name in item_columns),
            *(numbers[key].get(value := personal.get(key), value) for key in demographics),
        )


def numbers_for(variable: Variable) -> dict[str | None, int]:
    """Its values as numbers, if each is written as a number would be. Then a typed format needs no converting."""
    try:
        numbers = [int(value) for value in variable.values]
    except ValueError:
        return {}
    is_exact = tuple(map(str, numbers)) == variable.values and all(abs(number) < 10**15 for number in numbers)
    return dict(zip(variable.values, numbers, strict=True)) if is_exact else {}


def measured(answers: Answers, positive: dict[str, list[str]]) -> int | None:
    """1 if any input is positive. Otherwise a missing input leaves it missing, never 0."""
    if any(answers.get(key) in values for key, values in positive.items()):
        return 1
    return None if any(answers.get(key) is None for key in positive) else 0


def column_names(columns: Iterable[dict[str, str]]) -> list[str]:
    """Sorted, since PostgreSQL does not keep the order of an object's keys."""
    return sorted({name for one in columns for name in one})


def item_rows(study: Study) -> Rows:
    items = study.items.order_by("position")
    names = column_names(items.values_list("columns", flat=True).iterator())
    yield ("id", "text", "scenario", *names)
    for key, text, scenario, columns in items.values_list("key", "text", "scenario", "columns").iterator():
        yield (key, text, scenario, *map(columns.get, names))


def audit_rows(study: Study) -> Rows:
    yield ("time", "actor", "action", "respondent", "detail")
    entries = study.audit_entries.order_by("pk")
    for moment, *cells in entries.values_list(
        "created_at", "actor", "action", "respondent__label", "detail"
    ).iterator():
        yield (timestamp(moment), *cells)
