"""Says what the columns of a Qualtrics export, or of any other table of ratings, mean in a study."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import yaml
from pydantic import ValidationError

from annotation import limits
from annotation.errors import Fault, FaultyFileError, quote, suggest
from annotation.files.other_tools.foreign_tables import ForeignTable
from annotation.files.ratings.answer_rules import ItemCells, OwnOptions, ResponseRules
from annotation.files.ratings.cell_values import NameFinder, targets_in
from annotation.files.study_file.shape import shape_problems
from annotation.files.tables.reading import column_name
from annotation.files.yaml.reading import YamlFile
from annotation.questions.instrument import Instrument
from annotation.questions.spelling import loosely
from annotation.questions.variables import PICK_KINDS
from annotation.spec import Part, StudySpec

ROLES = ("rater", "item", "kind", "cohort")


class ColumnMapping(Part):
    """Columns go by their names less any loop number. An empty value leaves a column out."""

    rater_column: str = ""  # by default, the id that Qualtrics, MTurk or Label Studio gave
    columns: dict[str, str] = {}  # the key of a variable, a demographic or a check
    loops: dict[str, str] = {}  # an item's id, by loop number
    items: dict[str, str] = {}  # for a column that is in no loop: an item's id, or the column that holds one
    item_column: str = ""  # for other such columns: the column that holds the item's id or text
    codes: dict[str, dict[str, str]] = {}  # by column, then by cell: the option that it stands for, or "" for none
    kind_column: str = ""  # without it, every rater is a person
    cohort_column: str = ""

    @property
    def roles(self) -> dict[str, str]:
        """The columns that say whose answers a row holds, and about what."""
        roles = {role: getattr(self, f"{role}_column") for role in ROLES}
        return {role: name for role, name in roles.items() if name}

    @property
    def mentioned(self) -> set[str]:
        """The columns to which it gives a question, an item or codes."""
        names: set[str] = set()
        for part in (self.columns, self.items, self.codes):
            names.update(name for name, meaning in part.items() if meaning)
        return names

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(), sort_keys=False, allow_unicode=True)


class MappingTargets:
    """All that a column can be mapped to, by key. An instrument alone has no demographics and no checks."""

    def __init__(self, spec: StudySpec | Instrument, items: ItemCells | None = None) -> None:
        study = spec if isinstance(spec, StudySpec) else None
        instrument = spec if isinstance(spec, Instrument) else Instrument(spec.questions)
        questions = instrument.questions
        personal = Instrument(study.demographics if study else []).questions
        self.own_options, self.rules = OwnOptions(questions, items), ResponseRules(questions, personal)
        self.every_check = study.checks if study else []
        self.languages = list(study.languages) if study else []
        self.cohorts = list(study.cohorts) if study else []
        self.checks = {check.key: check for check in self.every_check if check.asked_on}
        self.questions, self.demographics = targets_in(questions), targets_in(personal)
        asked = Instrument([check.as_question() for check in self.checks.values()]).questions
        check_targets = targets_in(asked)
        self.all = self.questions | self.demographics | {key: check_targets[key] for key in self.checks}
        self.pick_questions = [question for question in (*questions, *personal) if question.variable_kind in PICK_KINDS]
        worded = [question for question in (*questions, *personal, *asked) if question.key in self.all]
        self.keys_by_text = unambiguous((loosely(question.text), question.key) for question in worded)


class ItemNames:
    """Finds the item that a cell names, by its id or its text. With no `texts` to go by, any id is an item."""

    def __init__(self, texts: Mapping[str, str] | None) -> None:
        self._is_open, self.texts = texts is None, texts or {}
        self._ids = NameFinder(self.texts)

    def knows(self, cell: str) -> str | None:
        """The id of the study's item that has this id or text, if there is one."""
        return self._ids.find(cell) or self._by_text.get(loosely(cell))

    def find(self, cell: str) -> str | None:
        if self._is_open:
            return cell if len(cell) <= limits.NAME_CHARACTERS else None
        return self.knows(cell)

    @cached_property
    def _by_text(self) -> dict[str, str]:
        return unambiguous((loosely(text), key) for key, text in self.texts.items() if text)


def unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The pairs as a dict, without the names that stand for more than one thing."""
    found: dict[str, str] = {}
    for name, meaning in pairs:
        found[name] = meaning if found.get(name, meaning) == meaning else ""
    return {name: meaning for name, meaning in found.items() if meaning}


def read_mapping(path: Path) -> ColumnMapping:
    file = YamlFile(path)
    try:
        mapping = ColumnMapping.model_validate(file.data)
    except ValidationError as error:
        for place, message in shape_problems(error, ColumnMapping):
            file.faults.append(Fault(str(path), file.line_of(place), f"{'.'.join(map(str, place))}: {message}"))
    if file.faults:
        raise FaultyFileError(*file.faults)
    return mapping


def mapping_problems(
    mapping: ColumnMapping, export: ForeignTable, targets: MappingTargets, ids: NameFinder | ItemNames
) -> Iterator[str]:
    unlooped = dict.fromkeys(column.name for column in export.columns if not column.loop)
    for name, key in mapping.columns.items():
        if key and key not in targets.all:
            hint = suggest(key, targets.all)
            yield f"Column {quote(name)} is mapped to {quote(key)}, which the study lacks.{hint}"
    for place, item in (mapping.loops | mapping.items).items():
        names_a_column = place in mapping.items and item in unlooped
        if item and not ids.find(item) and not names_a_column:
            yield f"{quote(place)} is mapped to the item {quote(item)}, which the study lacks."
    for role, name in mapping.roles.items():
        if name not in unlooped and column_name(name) != column_name(export.own_rater):
            yield f"There is no column {quote(name)} to take the {role} from.{suggest(name, unlooped)}"
    if not (mapping.rater_column or export.own_rater):
        yield "The mapping must say which column names the rater."
    asked = [column for column in export.columns if mapping.columns[column.name] in targets.questions]
    if not asked:
        example = quote(next(iter(targets.questions)))
        yield f"No column is mapped to a question. Give a mapping, or a column for each question, such as {example}."
    has_loops = any(column.loop for column in export.columns)
    for column in asked:
        if not (column.loop or mapping.items.get(column.name) or mapping.item_column):
            state = "is in no loop" if has_loops else "has no item"
            yield f"Column {quote(column.name)} {state}, so the mapping must say which item it is about."
