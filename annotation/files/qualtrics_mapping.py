"""Says what the columns of a Qualtrics export mean in a study."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml
from pydantic import ValidationError

from annotation.errors import Fault, FaultyFileError, quote, suggest
from annotation.files.qualtrics_export import QualtricsExport
from annotation.files.study_shape import shape_problems
from annotation.files.values import Names, squashed, targets_in
from annotation.files.yaml_lines import YamlFile
from annotation.instrument import Instrument, loosely
from annotation.spec import AskedCheck, Part, StudySpec


class ColumnMapping(Part):
    """Columns go by their names less any loop number. An empty value leaves a column out."""

    columns: dict[str, str] = {}  # the key of a variable, a demographic or a check
    loops: dict[str, str] = {}  # an item's id, by loop number
    items: dict[str, str] = {}  # an item's id, for a column that is in no loop
    item_column: str = ""  # for other such columns: the column that holds the item's id
    codes: dict[str, dict[str, str]] = {}  # by column, then by cell: the option that it stands for

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(), sort_keys=False, allow_unicode=True)


class Targets:
    """All that a column can be mapped to, by key."""

    def __init__(self, spec: StudySpec) -> None:
        self.checks = {check.key: check for check in spec.checks if isinstance(check, AskedCheck)}
        self.questions = targets_in(Instrument(spec.questions).questions)
        self.demographics = targets_in(Instrument(spec.demographics).questions)
        asked = targets_in(Instrument([check.as_question() for check in self.checks.values()]).questions)
        self.all = self.questions | self.demographics | {key: asked[key] for key in self.checks}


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


def completed(
    given: ColumnMapping, export: QualtricsExport, spec: StudySpec, texts: Mapping[str, str]
) -> ColumnMapping:
    """`given`, spelled as in the export, and with whatever it does not mention matched by name.

    `texts` holds the items' texts by id. A loop's number alone never stands for the item in that position.
    """
    keys = {squashed(key): key for key in Targets(spec).all}
    names = dict.fromkeys(column.name for column in export.columns)
    ids, named = Names(texts), loops_by_wording(export, texts)
    loops = {c.loop: named.get(c.loop) or ids.find(c.loop) or "" for c in export.columns if c.loop}
    spelled = Names(names)

    def respelled(name: str) -> str:
        return spelled.find(name) or name

    return ColumnMapping(
        columns={name: keys.get(squashed(name), "") for name in names}
        | {respelled(name): key for name, key in given.columns.items()},
        loops=loops | given.loops,
        items={respelled(name): item for name, item in given.items.items()},
        item_column=respelled(given.item_column),
        codes={respelled(name): codes for name, codes in given.codes.items()},
    )


def loops_by_wording(export: QualtricsExport, texts: Mapping[str, str]) -> dict[str, str]:
    """Qualtrics starts a looped question's wording with the loop's first field, which may name an item."""
    ids, by_text = Names(texts), {loosely(text): key for key, text in texts.items()}
    loops: dict[str, str] = {}
    for column in export.columns:
        parts = column.wording.split(" - ") if column.loop else []
        for field in (" - ".join(parts[:end]) for end in range(1, len(parts))):
            if item := ids.find(field) or by_text.get(loosely(field)):
                loops.setdefault(column.loop, item)
    return loops


def without_doubtful_loops(saved: ColumnMapping, export: QualtricsExport, texts: Mapping[str, str]) -> ColumnMapping:
    """Another survey may number its loops otherwise. Where its wording says so, the loop must be mapped afresh."""
    named = loops_by_wording(export, texts)
    loops = {loop: item if named.get(loop, item) == item else "" for loop, item in saved.loops.items() if item}
    return saved.model_copy(update={"loops": loops})


def mapping_problems(mapping: ColumnMapping, export: QualtricsExport, targets: Targets, ids: Names) -> Iterator[str]:
    for name, key in mapping.columns.items():
        if key and key not in targets.all:
            yield f"Column {quote(name)} is mapped to {quote(key)}, which the study lacks.{suggest(key, targets.all)}"
    for place, item in (mapping.loops | mapping.items).items():
        if item and not ids.find(item):
            yield f"{quote(place)} is mapped to the item {quote(item)}, which the study lacks."
    if mapping.item_column and mapping.item_column not in [c.name for c in export.columns if not c.loop]:
        yield f"There is no column {quote(mapping.item_column)} to take the item from."
    asked = [column for column in export.columns if mapping.columns[column.name] in targets.questions]
    if not asked:
        yield "No column is mapped to one of the study's questions."
    for column in asked:
        if not (column.loop or mapping.items.get(column.name) or mapping.item_column):
            yield f"Column {quote(column.name)} is in no loop, so the mapping must say which item it is about."
