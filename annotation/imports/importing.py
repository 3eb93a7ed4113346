"""Adds ratings that were collected elsewhere: all of a file or none of it, and nothing twice."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.db.batches import Report, ignore_progress, in_batches
from annotation.errors import BystanderError, Fault, FaultyFileError, counted, quote
from annotation.files.other_tools.mapping import ColumnMapping
from annotation.files.other_tools.qualtrics import QualtricsReader
from annotation.files.other_tools.qualtrics_export import QualtricsExport
from annotation.files.ratings.alike_raters import GivenResponse, check_for_doubles
from annotation.files.ratings.layouts import LAYOUTS
from annotation.files.ratings.ratings_file import Key, RatingsFile
from annotation.files.tables.reading import MAX_FAULTS, Table
from annotation.imports.memory import save_mapping
from annotation.imports.reading import ImportOptions, items_of, mapping_for, read_for_study, set_cohort
from annotation.imports.writing import Known, known_respondents, write_import
from annotation.models import Respondent, Response, Study
from annotation.respondents.ratings import HUMAN, MODEL, Rating

__all__ = [
    "LAYOUTS",
    "ImportOptions",
    "Summary",
    "add_ratings",
    "compare_with_stored",
    "import_file",
    "import_ratings",
    "include_imported",
    "items_of",
    "preview_import",
    "qualtrics_reader",
    "read_file",
    "set_cohort",
    "store_ratings",
    "summarise",
]

ANSWERS_SHOWN = 12


@dataclass(frozen=True)
class Summary:
    """What a file holds, and what importing it does. Its fields are plain JSON."""

    layout: str
    people: int
    models: list[str]
    cohorts: list[str]
    items: int
    responses: int
    answers: int
    added: int
    notes: list[str]
    first_answers: list[list[str]]  # respondent, item, question and value, as they are stored
    number: int | None = field(default=None, compare=False)  # of the import, once it has added something

    @property
    def known(self) -> int:
        return self.responses - self.added

    def lines(self) -> list[str]:
        models = f"{counted(len(self.models), 'model')} ({', '.join(self.models[:10])})"
        sources = [counted(self.people, "rater")] * bool(self.people) + [models] * bool(self.models)
        return [
            f"Read as {self.layout}: {counted(self.answers, 'answer')} in {counted(self.responses, 'response')}, "
            f"from {' and '.join(sources) or 'nobody'}, on {counted(self.items, 'item')}.",
            *([f"Cohorts: {', '.join(self.cohorts)}."] if self.cohorts else []),
            *self.notes,
        ]


def import_ratings(study: Study, path: Path, *, actor: str, **options: Any) -> tuple[int, int]:
    """How many responses were added, and how many were already there. It takes the fields of `ImportOptions`."""
    summary = import_file(study, path, ImportOptions(**options), actor=actor)
    return summary.added, summary.known


def import_file(
    study: Study, path: Path, options: ImportOptions, *, actor: str, report: Report = ignore_progress
) -> Summary:
    report(0, None, "Checking the file")
    file, mapped = read_for_study(study, path, options)
    summary = add_ratings(study, file, actor=actor, report=report, allow_alike=options.allow_alike)
    if mapped:
        save_mapping(study, mapped.mapping, mapped.export)
    return summary


def preview_import(study: Study, path: Path, options: ImportOptions) -> Summary:
    """Raises what the import would raise, and stores nothing of the file."""
    return compare_with_stored(study, read_file(study, path, options)[0], allow_alike=options.allow_alike)[0]


def add_ratings(
    study: Study, file: RatingsFile, *, actor: str, report: Report = ignore_progress, allow_alike: bool = False
) -> Summary:
    summary, known, stored = compare_with_stored(study, file, allow_alike=allow_alike)
    if summary.added:
        detail = " ".join([f"{counted(summary.added, 'response')} from {file.logged_name}.", *summary.notes])
        record = write_import(study, file, known, stored, actor=actor, detail=detail, report=report)
        summary = replace(summary, number=record.number)
    include_imported(study, {label for label, respondent in known.items() if respondent.is_pending})
    return summary


def read_file(study: Study, path: Path, options: ImportOptions) -> tuple[RatingsFile, ColumnMapping | None]:
    """With the mapping through which it was read, if it took one."""
    file, mapped = read_for_study(study, path, options)
    return file, mapped.mapping if mapped else None


def qualtrics_reader(study: Study, table: Table, given: ColumnMapping | None = None) -> QualtricsReader:
    export = QualtricsExport(table)
    scenarios = dict(study.items.values_list("key", "scenario"))
    return QualtricsReader(export, mapping_for(study, export, given), study.spec, scenarios)


def compare_with_stored(
    study: Study, file: RatingsFile, *, allow_alike: bool = False
) -> tuple[Summary, dict[str, Known], set[Key]]:
    """With the summary come those of the file's respondents, and of its responses, that the study has already."""
    refuse_mixing(study, file)
    known = known_respondents(study, file)
    if gone := {label for label, respondent in known.items() if respondent.has_left}:
        file.notes["Raters who have withdrawn, left out"] = len(gone)
        file.remove(lambda key, _: key[0] in gone)
    if unchanged := with_other_demographics(study, file, known):
        file.notes["Raters already in the study, who keep their stored demographics and not this file's"] = unchanged
    stored: set[Key] = set()
    differing: dict[Key, str] = {}
    rows = Response.objects.filter(respondent__study=study) if known else Response.objects.none()
    for label, item, sample, answers in rows.values_list(
        "respondent__label", "item__key", "sample", "answers"
    ).iterator():
        if given := file.responses.get(key := (label, item, sample)):
            stored.add(key)
            if not given.items() <= answers.items():
                for name, value in given.items():
                    if value != (answers.get(name) or "").replace("\r\n", "\n").strip():
                        differing.setdefault(key, name)
    if faults := list(islice(contradictions(file, known, stored, differing), MAX_FAULTS)):
        raise FaultyFileError(*faults)
    check_for_doubles(file, responses_of_others(study, known), known=known, allow_alike=allow_alike)
    return summarise(file, len(stored)), known, stored


def responses_of_others(study: Study, known: dict[str, Known]) -> Iterator[GivenResponse]:
    """A file cannot say that a question was left blank, so blanks are left out."""
    responses = Response.objects.filter(respondent__study=study).exclude(respondent__kind=MODEL)
    rows = responses.values_list("respondent__label", "respondent__cohort", "item__key", "answers")
    for label, cohort, item, answers in rows.iterator():
        if label not in known:
            yield label, cohort, item, {name: value for name, value in answers.items() if value is not None}


def with_other_demographics(study: Study, file: RatingsFile, known: dict[str, Known]) -> int:
    given = {label: one.demographics for label, one in file.sources.items() if one.demographics and label in known}
    rows = study.respondents.values_list("label", "demographics").iterator() if given else ()
    return sum(label in given and not given[label].items() <= held.items() for label, held in rows)


def refuse_mixing(study: Study, file: RatingsFile) -> None:
    if file.is_simulation and not study.is_simulation:
        raise BystanderError("This file holds simulated ratings, which cannot go into a real study.")
    if study.is_simulation and any(source.kind == HUMAN for source in file.sources.values()):
        raise BystanderError("This study is a simulation, so it cannot take real people's ratings.")


def contradictions(
    file: RatingsFile, known: dict[str, Known], stored: set[Key], differing: dict[Key, str]
) -> Iterator[Fault]:
    named: set[str] = set()
    for line, key, _ in file.located() if known else ():
        label, item, _sample = key
        if label not in known or label in named:
            continue
        respondent, source, problem = known[label], file.sources[label], ""
        if respondent.kind != source.kind or not (key in stored or respondent.is_imported):
            problem = f"Column 'respondent': {quote(label)} is already the name of another respondent in this study."
            named.add(label)
        elif respondent.cohort != source.cohort and (source.cohort or key not in stored):
            cohort = f"the cohort {quote(respondent.cohort)}" if respondent.cohort else "no cohort"
            problem = f"{quote(label)} is already in this study, in {cohort}. Another person needs another name."
            named.add(label)
        elif key in differing:
            problem = (
                f"{quote(label)} already has different answers for item {quote(item)}, first to "
                f"{quote(differing[key])}. A stored response cannot be changed or added to."
            )
        if problem:
            yield Fault(str(file.path), line, problem)


def summarise(file: RatingsFile, stored: int) -> Summary:
    sources = file.sources.values()
    notes = file.counted_notes()
    if failed := sum(1 for source in sources if source.failures):
        notes.append(f"Raters who failed a check, and are excluded or flagged as the study says: {failed:,}.")
    notes += file.unread_notes()
    answers = ([*key[:2], name, str(value)] for key, given in file.responses.items() for name, value in given.items())
    return Summary(
        layout=file.layout,
        people=sum(source.kind != MODEL for source in sources),
        models=[source.label for source in sources if source.kind == MODEL],
        cohorts=sorted({source.cohort for source in sources} - {""}),
        items=len({item for _, item, _ in file.responses}),
        responses=len(file.responses),
        answers=sum(map(len, file.responses.values())),
        added=len(file.responses) - stored,
        notes=notes,
        first_answers=list(islice(answers, ANSWERS_SHOWN)),
    )


def store_ratings(study: Study, ratings: Sequence[Rating]) -> None:
    """For ratings that need no checking. New respondents stay pending, and out of results, until `include_imported`."""
    item_ids = dict(study.items.values_list("key", "pk"))
    for batch in in_batches(ratings):
        sources = {rating.respondent: rating for rating in batch}
        with transaction.atomic():
            newcomers = [
                Respondent(study=study, label=name, kind=rating.kind, cohort=rating.cohort, is_imported=True)
                for name, rating in sources.items()
            ]
            Respondent.objects.bulk_create(newcomers, ignore_conflicts=True)
            ids = dict(study.respondents.filter(label__in=sources).values_list("label", "pk"))
            responses = [
                Response(respondent_id=ids[r.respondent], item_id=item_ids[r.item], sample=r.sample, answers=r.answers)
                for r in batch
            ]
            Response.objects.bulk_create(responses, ignore_conflicts=True)


@transaction.atomic
def include_imported(study: Study, labels: Iterable[str]) -> None:
    waiting = study.respondents.filter(is_imported=True, standing=Respondent.Standing.PENDING)
    for batch in in_batches(labels):
        waiting.filter(label__in=batch).update(standing=Respondent.Standing.INCLUDED)
