"""Applies a study's checks to the people in a mapped table, as far as its columns can answer them."""

from collections.abc import Collection

from annotation.errors import quote
from annotation.files.other_tools.foreign_tables import ForeignTable
from annotation.files.other_tools.mapping import MappingTargets
from annotation.files.ratings.cell_values import is_blank, number_in
from annotation.files.ratings.ratings_file import RatingsFile
from annotation.files.tables.reading import Row
from annotation.questions.variables import Answers, Variable
from annotation.spec.check_evidence import ImportedColumns, ImportedRow


class MappedChecks:
    """Gathers what each row shows of its rater.

    A person with several rows fails a check if any answer to it fails, or if no row answers it.
    """

    def __init__(self, export: ForeignTable, targets: MappingTargets, mapped: Collection[str]) -> None:
        self._export = export
        variables = {key for key in mapped if isinstance(targets.all.get(key), Variable)}
        columns = ImportedColumns(mapped, variables, has_duration=bool(export.duration_column))
        self._checks = [check for check in targets.every_check if check.can_judge_import(columns)]
        self._unapplied = [check.key for check in targets.every_check if check not in self._checks]
        self._found: dict[tuple[str, str], str] = {}  # by rater and check: the failure, or nothing for a pass

    def note_row(self, rater: str, personal: Answers, row: Row) -> None:
        imported = ImportedRow(personal, lambda: duration_in(row[self._export.duration_column]))
        for check in self._checks:
            failure = check.failure_in_row(imported)
            if failure is not None:
                self._found[rater, check.key] = self._found.get((rater, check.key)) or failure

    def record_failures(self, file: RatingsFile) -> None:
        for source in file.sources.values():
            source.failures = {}
            if not source.is_person:
                continue
            for check in self._checks:
                failure = self._found.get((source.label, check.key), check.failure_if_unanswered)
                if failure:
                    source.failures[check.key] = failure
        if self._unapplied:
            file.notes[f"Checks that this file cannot answer ({', '.join(self._unapplied)})"] = len(self._unapplied)


def duration_in(cell: str) -> float | None:
    if is_blank(cell):
        return None
    seconds = number_in(cell)
    if seconds is None:
        raise ValueError(f"Column 'Duration (in seconds)': {quote(cell)} is not a plain number.")
    return seconds
