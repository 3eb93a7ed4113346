"""What a cell means, however a person or a spreadsheet spelled it. A cell that means nothing is a ValueError."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from unicodedata import normalize

from annotation.errors import quote
from annotation.files.tables.reading import MISSING_MARKS, Table
from annotation.questions.question import Question
from annotation.questions.spelling import as_number, loosely
from annotation.questions.variables import NOT_PICKED, PICKED, Answers, NumberVariable, Variable, VariableKind

TRUTHS = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}
DECIMAL_COMMA = re.compile(r"[+-]?\d+,(\d{1,2}|\d{4,})")  # with three digits, the comma may mark thousands
THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*([.,]\d+)?")
LIST_SEPARATORS = "|;,"
BEFORE = ">"  # in a ranking, as in a > b > c


def is_blank(cell: str) -> bool:
    return not cell or cell in MISSING_MARKS


def with_decimal_point(cell: str) -> str:
    if DECIMAL_COMMA.fullmatch(cell):
        cell = cell.replace(",", ".")
    return cell.replace("−", "-")


def number_in(cell: str) -> float | None:
    if not cell:
        return None
    number = as_number(cell)
    return as_number(with_decimal_point(cell)) if number is None else number


def whole_number_in(cell: str) -> int | None:
    """The cell's number, if it is whole and from 0 to the most that a database column holds."""
    number = number_in(cell)
    return int(number) if number is not None and number.is_integer() and 0 <= number < 2**31 else None


def seconds_in(cell: str) -> float | None:
    number = number_in(cell)
    return number if number is not None and number >= 0 else None


def truth_in(cell: str) -> bool | None:
    return TRUTHS.get(cell.casefold().replace(",", "."))


def moment_in(cell: str, zone: tzinfo | None = None) -> datetime | None:
    """The cell's date and time, if both that and its zone are certain."""
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return None
    if not (moment.tzinfo or zone) or not 1900 < moment.year < 9000:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def dotted(name: str) -> str:
    """The name in lower case, with a dot for any punctuation, which R and Qualtrics change in a column's name."""
    return re.sub(r"[\W_]+", ".", name.casefold())


def unpunctuated(heading: str) -> str:
    """The heading's letters and digits, by which `Answered At`, `answered-at` and `AnsweredAt` are one."""
    return dotted(heading).replace(".", "")


def respell_columns(table: Table, known: Iterable[str], taken: Collection[str] = ()) -> None:
    """Gives a column its known name where they differ only in spacing and punctuation, unless it is `taken`."""
    names = set(known)
    absent = {unpunctuated(name): name for name in sorted(names) if name not in table.columns}
    for index, column in enumerate(table.columns):
        if column not in names and column not in taken and unpunctuated(column) in absent:
            table.columns[index] = absent.pop(unpunctuated(column))


class NameFinder:
    """Finds the one known name that a cell means, allowing for case, spacing and `4.0` or `04` for `4`."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = {name: name for name in known}
        self._alike: dict[str, list[str]] = {}

    def find(self, cell: str) -> str | None:
        name = self._known.get(cell)
        if name:
            return name
        if not self._alike:
            for known in self._known:
                self._alike.setdefault(self._form(known), []).append(known)
        alike = self._alike.get(self._form(cell), [])
        return alike[0] if len(alike) == 1 else None

    @staticmethod
    def _form(name: str) -> str:
        whole = re.fullmatch(r"0*(\d+)(?:[.,]0{1,2})?", name)
        return whole[1] if whole else loosely(normalize("NFC", name))


def read_value(cell: str, variable: Variable) -> str | None:
    """The variable's value in a cell, or None for no answer."""
    if not cell:
        return None
    if isinstance(variable, NumberVariable) and THOUSANDS.fullmatch(cell):
        refuse_thousands(cell, variable)
    try:
        return variable.read(cell)
    except ValueError:
        if cell in MISSING_MARKS:
            return None
        for spelling in other_spellings(cell, variable):
            with suppress(ValueError):
                return variable.read(spelling)
        raise


def refuse_thousands(cell: str, variable: NumberVariable) -> None:
    """Refuses `1,500`, and `1.500` where it may mean 1500. A plain decimal such as `1.234` needs its last digit."""
    as_decimal = as_number(cell.replace("−", "-"))
    if as_decimal is None or (cell.endswith("0") and variable.minimum <= as_decimal * 1_000 <= variable.maximum):
        raise ValueError(f"{quote(cell)} may have a mark between its thousands. Write it as in 1500 or 1.5")


def other_spellings(cell: str, variable: Variable) -> list[str]:
    spellings = [with_decimal_point(cell), cell.replace("'", "’"), cell.replace("’", "'"), normalize("NFKC", cell)]
    if variable.pick and variable.kind == VariableKind.PICK:
        truth = truth_in(cell)
        if loosely(cell) in (loosely(variable.pick.value), loosely(variable.pick.caption)):
            spellings.append(PICKED.value)
        elif truth is not None:
            spellings.append((PICKED if truth else NOT_PICKED).value)
    return spellings


def read_list(cell: str, question: Question) -> list[str]:
    """The options that one cell lists. An option may itself hold a separator, so the longest match wins."""
    options = Variable(question.key, question.options, kind=VariableKind.CATEGORY)
    with suppress(ValueError, RecursionError):
        listed = json.loads(cell) if cell.startswith("[") else None
        if isinstance(listed, list):
            return [options.read(str(entry)) for entry in listed]
    is_ranking = question.variable_kind == VariableKind.RANK
    separators = LIST_SEPARATORS + BEFORE if is_ranking else LIST_SEPARATORS
    parts = re.split(f"([{separators}])", cell)  # with the separators among them
    values, used = [], set[str]()
    while parts:
        for end in range(min(len(parts), 41), 0, -2):
            with suppress(ValueError):
                values.append(options.read("".join(parts[:end]).strip()))
                break
        else:
            raise ValueError(f"{quote(parts[0].strip())} is not one of the options ({', '.join(options.values)})")
        used.update(parts[end : end + 1])
        parts = parts[end + 1 :]
    if is_ranking and len(used) > 1:
        raise ValueError(f"{quote(cell)} mixes its separators, as if for a tie. Each option needs a place of its own")
    return values


def write_list(values: Sequence[str]) -> str:
    is_plain = not any(separator in value for value in values for separator in LIST_SEPARATORS + "[")
    return "|".join(values) if is_plain else json.dumps(list(values), ensure_ascii=False)


def read_cell(cell: str, target: Variable | Question) -> Answers:
    """The answers in one cell. That of a `multi` question lists its picks, and that of a ranking its order."""
    if isinstance(target, Variable):
        value = read_value(cell, target)
        return {} if value is None else {target.key: value}
    try:
        picks = read_list(cell, target)
    except ValueError:
        if is_blank(cell):
            return {}
        if not target.names_no_option(cell):
            raise
        picks = []
    return target.read_listed(picks)


def has_options(target: Variable | Question) -> bool:
    """Whether a column of this target can only name options."""
    return target.has_options if isinstance(target, Variable) else target.takes_listed_options


def targets_in(questions: Iterable[Question]) -> dict[str, Variable | Question]:
    """By key, all that a column can hold the answer to."""
    targets: dict[str, Variable | Question] = {}
    for question in questions:
        if question.takes_listed_options:
            targets[question.key] = question
        targets |= {variable.key: variable for variable in question.variables}
    return targets
