"""Reads a ratings file: one row per answer."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from annotation import limits
from annotation.errors import quote, suggest
from annotation.files.csv_out import unguard
from annotation.files.items import scenario_in
from annotation.files.tables import MISSING_MARKS, Table
from annotation.instrument import Instrument, Variable, as_number
from annotation.ratings import HUMAN, KINDS, MODEL, SIMULATED, Rating

COLUMNS = ("respondent", "kind", "item", "question", "value")


@dataclass(frozen=True)
class RatingsFile:
    ratings: list[Rating]
    is_simulation: bool


def read_ratings(path: Path, instrument: Instrument, scenarios: Mapping[str, str] | None = None) -> RatingsFile:
    """`scenarios` maps a study's item ids to their scenarios. Without it, any id is an item."""
    table, reader = Table(path, COLUMNS), RowReader(instrument, scenarios)
    for line, row in table:
        try:
            reader.add({name: unguard(cell) for name, cell in row.items()})
        except ValueError as problem:
            table.fault(line, str(problem))
    if not reader.ratings and not table.faults:
        table.fault(table.header_line, "No row below the header has a value.")
    if {HUMAN, SIMULATED} <= {rating.kind for rating in reader.ratings.values()}:
        table.fault(None, "The file holds both real and simulated raters, who must not be pooled.")
    table.raise_faults()
    return RatingsFile(list(reader.ratings.values()), reader.is_simulation)


class RowReader:
    def __init__(self, instrument: Instrument, scenarios: Mapping[str, str] | None) -> None:
        self.ratings: dict[tuple[str, str, int], Rating] = {}
        self.is_simulation = False
        self._variables = instrument.variables
        self._any_item = scenarios is None
        self._scenarios = dict(scenarios or {})
        self._kinds: dict[str, str] = {}
        self._repeats: Counter[tuple[str, str, str]] = Counter()

    def add(self, row: dict[str, str]) -> None:
        for name in COLUMNS[:-1]:
            if not row[name]:
                raise ValueError(f"Column '{name}' is empty.")
            if name != "question" and len(row[name]) > limits.NAME_CHARACTERS:
                raise ValueError(f"Column '{name}' is over the limit of {limits.NAME_CHARACTERS} characters.")
        respondent, item = row["respondent"], row["item"]
        kind, scenario, variable = self._kind(row), self._scenario(row), self._variable(row["question"])
        sample = self._sample(row, variable) if kind == MODEL else 0
        value = read_value(row["value"], variable)
        self.is_simulation |= kind == SIMULATED or row.get("simulated", "").casefold() == "true"
        if value is None:
            return
        key = (respondent, item, sample)
        if key not in self.ratings:
            self.ratings[key] = Rating(respondent, kind, item, scenario, sample, {})
        if variable.key in self.ratings[key].answers:
            raise ValueError(f"{quote(respondent)} has already answered {quote(variable.key)} for item {quote(item)}.")
        self.ratings[key].answers[variable.key] = value

    def _kind(self, row: dict[str, str]) -> str:
        respondent, kind = row["respondent"], row["kind"].casefold()
        if kind not in KINDS:
            raise ValueError(f"Column 'kind': {quote(row['kind'])} is not one of {', '.join(KINDS)}.")
        if kind == MODEL and respondent == HUMAN:
            raise ValueError(f"Column 'respondent': a model cannot be called {quote(HUMAN)}, the people's source.")
        if self._kinds.setdefault(respondent, kind) != kind:
            raise ValueError(f"Column 'kind': {quote(respondent)} is {self._kinds[respondent]} in an earlier row.")
        return kind

    def _scenario(self, row: dict[str, str]) -> str:
        item = row["item"]
        if self._any_item:
            return self._scenarios.setdefault(item, scenario_in(row))
        if item not in self._scenarios:
            raise ValueError(f"Column 'item': the study has no item {quote(item)}.")
        return self._scenarios[item]

    def _variable(self, key: str) -> Variable:
        if key in self._variables:
            return self._variables[key]
        alike = [variable for known, variable in self._variables.items() if known.casefold() == key.casefold()]
        if len(alike) != 1:
            raise ValueError(f"Column 'question': there is no variable {quote(key)}.{suggest(key, self._variables)}")
        return alike[0]

    def _sample(self, row: dict[str, str], variable: Variable) -> int:
        """The row's own sample number, or else how many rows like it came before."""
        repeat = (row["respondent"], row["item"], variable.key)
        is_numbered = row.get("sample", "") not in ("", *MISSING_MARKS)
        number = as_number(row["sample"]) if is_numbered else float(self._repeats[repeat])
        self._repeats[repeat] += 1
        if self._repeats[repeat] > limits.SAMPLES_PER_ITEM:
            raise ValueError(f"There are more samples of this item than the limit of {limits.SAMPLES_PER_ITEM:,}.")
        if number is None or not number.is_integer() or not 0 <= number <= limits.SAMPLES_PER_ITEM:
            raise ValueError(f"Column 'sample' must be a whole number from 0 to {limits.SAMPLES_PER_ITEM:,}.")
        return int(number)


def read_value(cell: str, variable: Variable) -> str | None:
    try:
        return variable.read(cell) if cell else None
    except ValueError as problem:
        if cell in MISSING_MARKS:
            return None
        raise ValueError(f"Column 'value', for {quote(variable.key)}: {problem}.") from None
