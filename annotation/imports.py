"""Adds ratings that were collected elsewhere: all of a file or none of it, and nothing twice."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.batches import Report, in_batches, unreported
from annotation.errors import BystanderError, Fault, FaultyFileError, counted, quote
from annotation.files import qualtrics_export
from annotation.files.items import ItemRow
from annotation.files.qualtrics import QualtricsReader
from annotation.files.qualtrics_export import QualtricsExport
from annotation.files.qualtrics_mapping import ColumnMapping, completed, without_doubtful_loops
from annotation.files.ratings import COLUMNS, WIDE_COLUMNS, read_ratings_table
from annotation.files.ratings_file import COHORT_CHARACTERS, Key, RatingsFile
from annotation.files.release_layout import PROCESSED, RAW_RUN, STIMULI
from annotation.files.release_ratings import read_release_ratings
from annotation.files.tables import MAX_FAULTS, Table
from annotation.import_memory import memory_of, save_mapping, saved_mapping
from annotation.import_writing import Known, known_respondents, write_import
from annotation.instrument import storable
from annotation.models import Respondent, Response, Study
from annotation.ratings import HUMAN, MODEL, Rating

LAYOUTS = (COLUMNS, PROCESSED, RAW_RUN, STIMULI, WIDE_COLUMNS, *qualtrics_export.HEADERS)
ANSWERS_SHOWN = 12


@dataclass(frozen=True)
class ImportOptions:
    cohort: str = ""  # for every person in the file
    model: str = ""  # the label for a raw run of the NormReact release
    pseudonyms: bool = False  # in place of the names in `respondent`
    mapping: ColumnMapping | None = None  # for a Qualtrics export; the study's saved one by default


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
    study: Study, path: Path, options: ImportOptions, *, actor: str, report: Report = unreported
) -> Summary:
    report(0, None, "Checking the file")
    file, mapping = read_file(study, path, options)
    summary = add_ratings(study, file, actor=actor, report=report)
    if mapping:
        save_mapping(study, mapping)
    return summary


def preview_import(study: Study, path: Path, options: ImportOptions) -> Summary:
    """Raises what the import would raise, and stores nothing of the file."""
    return compare_with_stored(study, read_file(study, path, options)[0])[0]


def add_ratings(study: Study, file: RatingsFile, *, actor: str, report: Report = unreported) -> Summary:
    summary, known, stored = compare_with_stored(study, file)
    if summary.added:
        detail = " ".join([f"{counted(summary.added, 'response')} from {storable(file.path.name)}.", *summary.notes])
        write_import(study, file, known, stored, actor=actor, detail=detail, report=report)
    include_imported(study, {label for label, respondent in known.items() if respondent.is_pending})
    return summary


def read_file(study: Study, path: Path, options: ImportOptions) -> tuple[RatingsFile, ColumnMapping | None]:
    """In whichever layout it has. The mapping is that with which a Qualtrics export was read."""
    table, mapping = Table(path, *LAYOUTS), None
    if table.required == STIMULI:
        raise BystanderError(
            "These are the NormReact release's stimuli, not ratings. They make a study: import-release"
        )
    if options.model and table.required != RAW_RUN:
        raise BystanderError("A model's label is only for a raw run of the NormReact release. This file names its own.")
    if table.required in qualtrics_export.HEADERS:
        reader = qualtrics_reader(study, table, options.mapping)
        file, mapping = reader.read(), reader.mapping
    elif options.mapping:
        raise BystanderError("A mapping is only for a Qualtrics export, and this file is not one.")
    elif table.required in (PROCESSED, RAW_RUN):
        file = read_release_ratings(table, study.spec, items_of(study), options.model.strip())
    else:
        scenarios = dict(study.items.values_list("key", "scenario"))
        cohorts = {*study.spec.cohorts, *study.respondents.values_list("cohort", flat=True).distinct()}
        file = read_ratings_table(table, study.instrument, scenarios, study.demographics, cohorts)
    if options.cohort.strip():
        set_cohort(file, options.cohort.strip())
    if file.has_foreign_ids or options.pseudonyms:
        file.rename_people(memory_of(study).pseudonym)
    return file, mapping


def items_of(study: Study) -> dict[str, ItemRow]:
    return {row[0]: ItemRow(*row) for row in study.items.values_list("key", "text", "scenario", "columns")}


def qualtrics_reader(study: Study, table: Table, given: ColumnMapping | None = None) -> QualtricsReader:
    """Its `mapping` is the given or saved one, with the rest of the columns matched by name."""
    export, items = QualtricsExport(table), items_of(study)
    texts = {key: item.text for key, item in items.items()}
    mapping = completed(given or without_doubtful_loops(saved_mapping(study), export, texts), export, study.spec, texts)
    return QualtricsReader(export, mapping, study.spec, {key: item.scenario for key, item in items.items()})


def set_cohort(file: RatingsFile, cohort: str) -> None:
    if len(cohort) > COHORT_CHARACTERS or not cohort.isprintable():
        raise BystanderError(f"A cohort's name is one line of at most {COHORT_CHARACTERS} characters.")
    for source in file.sources.values():
        if source.cohort not in ("", cohort):
            raise BystanderError(f"The file puts {quote(source.label)} in the cohort {quote(source.cohort)} already.")
        source.cohort = "" if source.kind == MODEL else cohort


def compare_with_stored(study: Study, file: RatingsFile) -> tuple[Summary, dict[str, Known], set[Key]]:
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
    return summarise(file, len(stored)), known, stored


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
    notes = [f"{note}: {count:,}." for note, count in file.notes.items()]
    if failed := sum(1 for source in sources if source.failures):
        notes.append(f"Raters who failed a check, and are excluded or flagged as the study says: {failed:,}.")
    if unread := file.unread_columns:
        more = f" and {len(unread) - 20:,} more" if len(unread) > 20 else ""
        notes.append(f"Columns that were not read: {', '.join(map(quote, unread[:20]))}{more}.")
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
