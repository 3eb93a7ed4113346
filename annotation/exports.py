"""The tables that a study can export. Other apps add theirs to `TABLES`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from annotation.errors import BystanderError
from annotation.files.csv_out import Rows, marked_simulated
from annotation.files.ratings import COLUMNS as RATINGS_COLUMNS
from annotation.models import AuditEntry, Study
from annotation.signals import data_leaving
from annotation.sources import as_ratings, baseline_responses, included_ratings


@dataclass(frozen=True)
class Export:
    rows: Callable[[Study], Rows]
    rows_with_identifiers: Callable[[Study], Rows] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # what each column holds, for the codebook
    description: str = ""  # what one row is


def baseline_rows(study: Study) -> Rows:
    yield ("item", "question", "option", "count", "n", "share")
    responses = baseline_responses(study).order_by("item__position")
    for item, ratings in groupby(as_ratings(responses), key=attrgetter("item")):
        sheets = [rating.answers for rating in ratings]
        for key, variable in study.instrument.variables.items():
            asked = [answers[key] for answers in sheets if key in answers]
            answered = len(asked) - asked.count(None)
            for value in variable.values if asked else ():
                count = asked.count(value)
                yield (item, key, value, count, answered, count / answered if answered else None)


def ratings_rows(study: Study) -> Rows:
    yield (*RATINGS_COLUMNS, "sample", "scenario")
    for rating in included_ratings(study):
        for key in study.instrument.variables:
            if (value := rating.answers.get(key)) is not None:
                yield (rating.respondent, rating.kind, rating.item, key, value, rating.sample, rating.scenario)


TABLES = {"baseline": Export(baseline_rows), "ratings": Export(ratings_rows)}


def export_rows(study: Study, table: str, *, actor: str, identifiers: bool = False) -> Rows:
    """The header, then the rows."""
    export = TABLES[table]
    data_leaving.send(Study, study=study)
    if not identifiers:
        rows = export.rows(study)
    elif export.rows_with_identifiers:
        AuditEntry.objects.create(study=study, actor=actor, action="exported identifiers", detail=table)
        rows = export.rows_with_identifiers(study)
    else:
        raise BystanderError(f"The {table} table holds no identifiers.")
    return marked_simulated(rows) if study.is_simulation else rows
