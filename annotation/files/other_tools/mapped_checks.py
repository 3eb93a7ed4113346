"""Applies a study's checks to the people in a mapped table, as far as its columns can answer them."""

from collections.abc import Collection

from annotation.errors import quote
from annotation.files.other_tools.foreign_tables import ForeignTable
from annotation.files.other_tools.mapping import Targets
from annotation.files.ratings.cell_values import is_blank, number_in
from annotation.files.ratings.ratings_file import RatingsFile
from annotation.files.tables.reading import Row
from annotation.questions.instrument import Answers, Variable
from annotation.spec import AskedCheck, MinimumTimeCheck, ScreenerCheck


class MappedChecks:
    """A person with several rows fails a check if any answer to it fails, or if no row answers it."""

    def __init__(self, export: ForeignTable, targets: Targets, mapped: Collection[str]) -> None:
        self._export, self._targets, self._mapped = export, targets, mapped
        self._checks = [check for check in targets.every_check if self._can_apply(check)]
        self._found: dict[tuple[str, str], str] = {}  # by rater and check: the failure, or nothing for a pass

    def note(self, rater: str, personal: Answers, row: Row) -> None:
        for check in self._checks:
            if isinstance(check, MinimumTimeCheck):
                found = time_failure(check, row[self._export.duration_column])
            elif is_answered(check, personal):
                found = answer_failure(check, personal)
            else:
                continue
            self._found[rater, check.key] = self._found.get((rater, check.key)) or found

    def judge(self, file: RatingsFile) -> None:
        for source in file.sources.values():
            source.failures = {}
            for check in self._checks if source.is_person else ():
                if found := self._found.get((source.label, check.key), answer_failure(check, {})):
                    source.failures[check.key] = found
        if unapplied := [check.key for check in self._targets.every_check if check not in self._checks]:
            file.notes[f"Checks that this file cannot answer ({', '.join(unapplied)})"] = len(unapplied)

    def _can_apply(self, check: object) -> bool:
        if isinstance(check, MinimumTimeCheck):
            return check.per == "study" and bool(self._export.duration_column)
        if isinstance(check, ScreenerCheck):
            return check.question in self._mapped and isinstance(self._targets.all[check.question], Variable)
        return isinstance(check, AskedCheck) and check.key in self._mapped


def is_answered(check: object, personal: Answers) -> bool:
    if isinstance(check, ScreenerCheck):
        return check.question in personal
    return isinstance(check, AskedCheck) and any(f"{key}.".startswith(f"{check.key}.") for key in personal)


def time_failure(check: MinimumTimeCheck, cell: str) -> str:
    if is_blank(cell):
        return ""
    if (seconds := number_in(cell)) is None:
        raise ValueError(f"Column 'Duration (in seconds)': {quote(cell)} is not a plain number.")
    return f"took {seconds:g} s, under the minimum of {check.seconds:g} s" if seconds < check.seconds else ""


def answer_failure(check: object, personal: Answers) -> str:
    if isinstance(check, ScreenerCheck):
        return "" if personal.get(check.question) in check.allow else f"is not eligible by {check.question}"
    if not isinstance(check, AskedCheck):
        return ""
    if isinstance(check.expect, list):
        given = [option.value for option in check.options if personal.get(f"{check.key}.{option.value}") == "1"]
        passes = set(given) - set(check.also_accept) == set(check.expect)
    else:
        given = list(filter(None, [personal.get(check.key)]))
        passes = personal.get(check.key) in (check.expect, *check.also_accept)
    return "" if passes else f"answered {', '.join(map(quote, given)) or 'nothing'}"
