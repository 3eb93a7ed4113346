"""Makes the NormReact paper's study from the files of its release."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotation.db.batches import ReportProgress, ignore_progress
from annotation.errors import BystanderError, FaultyFileError, counted, quote
from annotation.files.normreact.items import read_release_items
from annotation.files.normreact.layout import PROCESSED, RAW_RUN, STIMULI, release_folder, release_layout
from annotation.files.normreact.ratings import read_release_ratings
from annotation.files.ratings.ratings_file import RatingsFile
from annotation.files.study_file.items import ItemRow
from annotation.files.study_file.reading import Draft, StudyFile
from annotation.files.tables.reading import Table
from annotation.files.text import unreadable
from annotation.imports.importing import ImportSummary, add_ratings, compare_with_stored, summarise
from annotation.imports.labels import name_people
from annotation.imports.reading import items_of
from annotation.models import Study
from annotation.respondents.ratings import HUMAN
from annotation.spec import StudySpec
from annotation.studies.lifecycle import create_study
from annotation.studies.staging import purge, require_slug

DEFAULT_SLUG = "normreact-release"
TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".xlsx", ".jsonl", ".parquet")


@dataclass(frozen=True)
class Release:
    """A release's files, read and checked."""

    spec: StudySpec
    items: dict[str, ItemRow]
    ratings: RatingsFile | None
    notes: list[str]

    def lines(self, summary: ImportSummary | None) -> list[str]:
        scenarios = len({item.scenario for item in self.items.values()})
        foundations = len({item.columns.get("foundation") for item in self.items.values()} - {None, ""})
        sizes = f"{counted(scenarios, 'scenario')}, {counted(len(self.items), 'item')}"
        about_ratings = summary.lines() if summary else []
        return [f"{sizes}, {counted(foundations, 'foundation')}.", *about_ratings, *self.notes]


def read_release(
    paths: Sequence[Path], *, slug: str = DEFAULT_SLUG, models: Mapping[str, str] | None = None
) -> Release:
    """Reads files, or a download's folder. `models` labels raw runs by file name, or all of them under ""."""
    labels = dict(models or {})
    spec = release_spec(slug)
    tables, notes = open_tables(paths, labels)
    stimuli = [table for table in tables if table.required == STIMULI]
    items: dict[str, ItemRow] = {}
    for table in stimuli or tables:
        items = read_release_items(table) | items
    files = []
    for table in tables:
        if table.required != STIMULI:
            label = labels.get(table.path.name, labels.get("", ""))
            files.append(read_release_ratings(table, spec, items, label.strip()))
    for other in files[1:]:
        merge_ratings(files[0], other)
    if not any(source.kind == HUMAN for file in files for source in file.sources.values()):
        spec = spec.model_copy(update={"population": ""})  # whoever fields it will recruit other people
    in_order = dict(sorted(items.items(), key=lambda entry: (int(entry[1].scenario), entry[0])))
    return Release(spec, in_order, files[0] if files else None, notes)


def open_tables(paths: Sequence[Path], labels: Mapping[str, str]) -> tuple[list[Table], list[str]]:
    """The tables to read, and a note on each raw run in a folder that was passed over for want of a label."""
    tables, notes = [], []
    for path in paths:
        for file in files_in(path) if path.is_dir() else [path]:
            table = Table(file, STIMULI, PROCESSED, RAW_RUN)
            has_label = file.name in labels or "" in labels
            if table.required == RAW_RUN and path.is_dir() and not has_label:
                notes.append(f"{file.name} was passed over: it is a raw run, and was given no model's label.")
            else:
                tables.append(table)
    raw_runs = {table.path.name for table in tables if table.required == RAW_RUN}
    strays = set(labels) - raw_runs - {""}
    if strays:
        raise BystanderError(f"A label was given for {quote(min(strays))}, which is not one of the raw runs.")
    if not tables:
        raise BystanderError(" ".join(["There are no files of the NormReact release to read there.", *notes]))
    return tables, notes


def release_spec(slug: str) -> StudySpec:
    draft = Draft(release_folder() / "study.yaml")
    draft.data["slug"] = require_slug(slug)
    spec = draft.validate(StudySpec)
    if spec is None or draft.faults:
        raise FaultyFileError(*draft.faults)
    return spec


def files_in(folder: Path) -> list[Path]:
    """The release's files where its download keeps them, or else every table in the folder itself."""
    in_place = []
    for alternatives in release_layout().paths:
        for pattern in alternatives:
            matches = sorted(folder.glob(pattern))
            if matches:
                in_place += matches
                break
    loose = sorted(path for path in folder.iterdir() if path.suffix in TABLE_SUFFIXES and path.name[0] != ".")
    return in_place or loose


def merge_ratings(whole: RatingsFile, part: RatingsFile) -> None:
    """Adds `part` to `whole`. The files overlap: the people are in two of them, and so is part of each model's run."""
    for line, key, answers in part.located():
        source = whole.sources.setdefault(key[0], part.sources[key[0]])
        if key not in whole.responses:
            whole.add(line, key, answers)
        if source.kind != part.sources[key[0]].kind or whole.responses[key] != answers:
            message = f"{quote(key[0])} has other answers for item {quote(key[1])} in an earlier file."
            raise unreadable(part.path, f"{message} A separate run needs a label of its own.", line)
    whole.notes.update(part.notes)
    whole.unread_columns = list(dict.fromkeys([*whole.unread_columns, *part.unread_columns]))
    whole.model_facts |= part.model_facts
    whole.layout = whole.logged_name = "the NormReact release"
    whole.path = Path(whole.layout)


def earlier_import(release: Release) -> Study | None:
    """The study that has the slug, which must be one made from the same scenarios."""
    study = Study.objects.filter(slug=release.spec.slug).first()
    if study:
        stored = items_of(study)
        is_same = all(key in stored and stored[key].text == item.text for key, item in release.items.items())
        if not (is_same and study.spec.credit):
            raise BystanderError(f"The study {quote(study.slug)} exists, with other items. Give this one another slug.")
    return study


def preview_release(release: Release) -> ImportSummary | None:
    study = earlier_import(release)
    if release.ratings is None:
        return None
    if study is None:
        return summarise(release.ratings, stored=0)
    name_people(study, release.ratings)
    return compare_with_stored(study, release.ratings, allow_alike=True)[0]


def import_release(
    release: Release, *, actor: str, report: ReportProgress = ignore_progress
) -> tuple[Study, ImportSummary | None]:
    """Makes the study, or adds to an earlier import of it. There is no summary if there were only stimuli."""
    earlier = earlier_import(release)
    study = earlier or create_study(StudyFile(release.spec, list(release.items.values())), actor=actor)
    if release.ratings is None:
        return study, None
    try:
        name_people(study, release.ratings)
        return study, add_ratings(study, release.ratings, actor=actor, report=report, allow_alike=True)
    except BaseException:
        if not earlier:
            purge(study)
        raise
