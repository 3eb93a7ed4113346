"""Reads a study file with its items, and reports every fault in both at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from pydantic import ValidationError

from annotation.errors import Fault, FaultyFileError, quote
from annotation.files.file_warnings import warn_about_file
from annotation.files.study_file import rules
from annotation.files.study_file.analysis_rules import analysis_problems, analysis_warnings
from annotation.files.study_file.fieldwork_rules import fieldwork_problems, fieldwork_warnings
from annotation.files.study_file.inline_translations import without_inline_translations
from annotation.files.study_file.items import REQUIRED_COLUMNS, ItemRow, read_items
from annotation.files.study_file.shape import Problem, shape_problems
from annotation.files.study_file.size_rules import piping_problems
from annotation.files.tables.reading import Table
from annotation.files.text import unreadable
from annotation.files.yaml.reading import Location, YamlFile
from annotation.spec import Questionnaire, StudySpec

Shape = TypeVar("Shape", bound=Questionnaire)

MOST_PROBLEMS = 1_000  # of one kind; nobody reads further


@dataclass(frozen=True)
class StudyFile:
    spec: StudySpec
    items: list[ItemRow]


def bundled_studies() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(settings.BUNDLED_STUDIES_DIR.glob("*/study.yaml"))}


def read_study(path: Path) -> StudyFile:
    draft = Draft(path)
    spec = draft.validate(StudySpec)
    items, columns = draft.read_items()
    if spec and not any(rules.size_problems(draft.data)):
        draft.add(fieldwork_problems(spec))
    draft.add(rules.placeholder_problems(draft.data, columns))
    draft.check_analysis(columns)
    if spec and not draft.faults:
        draft.add(piping_problems(spec, items))
    if spec is None or draft.faults:
        raise FaultyFileError(*draft.faults)
    draft.warn(fieldwork_warnings(spec, items))
    draft.warn(rules.date_warnings(spec))
    return StudyFile(spec, items)


def read_questionnaire(path: Path) -> Questionnaire:
    """The questions of any YAML file that has some. Keys that the analysis does not need are passed over."""
    draft = Draft(path)
    draft.data = {key: value for key, value in draft.data.items() if key in Questionnaire.model_fields}
    questionnaire = draft.validate(Questionnaire)
    draft.check_analysis(None)
    if questionnaire is None or draft.faults:
        raise FaultyFileError(*draft.faults)
    return questionnaire


class Draft:
    """A file's data, laid over that of the bundled study it extends, with the faults found so far."""

    def __init__(self, path: Path) -> None:
        self.own = YamlFile(path)
        self.faults = list(self.own.faults)
        self.base = self._read_base()
        self.data = without_inline_translations((self.base.data if self.base else {}) | self.own.data)
        self.data.pop("extends", None)
        self._drop_what_no_longer_applies()

    def validate(self, shape: type[Shape]) -> Shape | None:
        self.add(rules.questionnaire_problems(self.data))
        try:
            return shape.model_validate(self.data)
        except ValidationError as error:
            self.add(shape_problems(error, shape))
            return None

    def check_analysis(self, columns: list[str] | None) -> None:
        """The analysis passes over an inherited key that does not apply, so only the file's own can be faults."""
        if not any(rules.size_problems(self.data)):
            self.add(problem for problem in analysis_problems(self.data, columns) if not self._inherits(problem[0][0]))
            self.warn(analysis_warnings(self.data))

    def read_items(self) -> tuple[list[ItemRow], list[str] | None]:
        """The sound items and their columns, or no columns when the file could not be read."""
        name = self.data.get("items")
        if not isinstance(name, str) or not name.strip():
            return [], None
        path = (self.base if self.base and self._inherits("items") else self.own).path.parent / name.strip()
        if not path.is_file():
            self.add([(("items",), f"there is no file {quote(str(path), limit=300)}.")])
            return [], None
        try:
            table = Table(path, REQUIRED_COLUMNS)
        except FaultyFileError as error:
            self.faults += error.faults
            return [], None
        piped = {name for _, name in rules.item_placeholders(self.data, "questions")}
        items = read_items(table, piped=piped.intersection(table.columns))
        self.faults += table.faults
        return items, table.columns

    def add(self, problems: Iterable[Problem]) -> None:
        self.faults += [self._placed(problem) for problem in islice(problems, MOST_PROBLEMS)]

    def warn(self, problems: Iterable[Problem]) -> None:
        for warning in map(self._placed, problems):
            warn_about_file(warning.file, warning.line, warning.message)

    def _placed(self, problem: Problem) -> Fault:
        location, message = problem
        name, line = self._name(location), self.own.line_of(location)
        if self._inherits(location[0]):
            name, line = f"{name} (from {self.own.data['extends']})", self.own.line_of(("extends",))
        return Fault(str(self.own.path), line, f"{name}: {message}")

    def _name(self, location: Location) -> str:
        """`questions.wrong.options`: an entry goes by its key where it has one, and else by its number."""
        keys = {index: entry.get("key") for index, entry in rules.entries(self.data, str(location[0]))}
        parts = [part if isinstance(part, str) else f"#{part + 1}" for part in location]
        if len(location) > 1 and isinstance(location[1], int) and isinstance(key := keys.get(location[1]), str):
            parts[1] = key
        return ".".join(parts)

    def _inherits(self, key: str | int) -> bool:
        return self.base is not None and key in self.base.data and key not in self.own.data

    def _read_base(self) -> YamlFile | None:
        if "extends" not in self.own.data:
            return None
        name, bundled = str(self.own.data["extends"]), bundled_studies()
        if name not in bundled:
            message = f"extends: {quote(name)} is not a bundled study ({', '.join(bundled)})."
            raise unreadable(self.own.path, message, self.own.line_of(("extends",)))
        return YamlFile(bundled[name])

    def _drop_what_no_longer_applies(self) -> None:
        """An inherited key that describes replaced items, questions or measures would say something false."""
        for key in ("items_note", "credit"):
            if self._inherits(key) and not self._inherits("items"):
                del self.data[key]
        if self._inherits("measures") and not any(rules.size_problems(self.data)):
            stale = {location[1] for location, _ in rules.measure_problems(self.data)}
            self.data["measures"] = [entry for i, entry in enumerate(self.data["measures"]) if i not in stale]
        if self._inherits("headline") and any(rules.headline_problems(self.data)):
            del self.data["headline"]
