"""Reads a study file that someone typed. It is never allowed to name a path on the server."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File

from annotation.editing.text import set_key
from annotation.errors import Fault, FaultyFileError
from annotation.files.csv_out import write_csv
from annotation.files.items import REQUIRED_COLUMNS, ItemRow
from annotation.files.study import StudyFile, read_study
from annotation.files.yaml_lines import YamlFile
from annotation.instrument import storable
from annotation.limits import NAME_CHARACTERS
from annotation.models import Study

STUDY_FILE = "study.yaml"
NO_ITEMS = "items: there are none yet. Upload a table with the columns id and text."


def tidy(text: str) -> str:
    return storable(text.replace("\r\n", "\n").removeprefix("\ufeff"))


def shown_name(name: str) -> str:
    return " ".join(storable(name).split())[-NAME_CHARACTERS:]


def stored_name(name: str) -> str:
    """Of an uploader's name, only the ending reaches the disk, where it tells the reader the format."""
    ending = re.search(r"(\.[a-z]{1,6})?(\.gz)?\Z", name.lower(), re.ASCII)
    return "items" + (ending[0] if ending else "")


@contextmanager
def on_disk(upload: "File[Any]") -> Iterator[Path]:
    """For as long as it is being read. Faults name it as its owner does."""
    name = shown_name(upload.name or "")
    with TemporaryDirectory() as folder, faults_named({(path := Path(folder) / stored_name(name)): name}):
        with path.open("wb") as file:
            file.writelines(upload.chunks())
        yield path


def read_typed_study(text: str, items: Path | None, items_name: str = "") -> StudyFile:
    """Whatever the key `items` says, the items are those given here. Without that key, `extends` may bring some."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / STUDY_FILE
        beside = path.with_name(items.name if items else "items")
        if items:
            beside.symlink_to(items)
        with faults_named({path: STUDY_FILE, beside: items_name or beside.name}):
            path.write_text(text, encoding="utf-8")
            typed = YamlFile(path)
            if "items" not in typed.data:
                return read_study(path)
            path.write_text(set_key(text, "items", beside.name), encoding="utf-8")
            if YamlFile(path).data.get("items") != beside.name:
                message = "items: write this on a line of its own, as 'items: items.csv'."
                raise FaultyFileError(Fault(STUDY_FILE, typed.line_of(("items",)), message))
            file = read_study(path)
    name = typed.data["items"].strip() if isinstance(typed.data["items"], str) else ""
    return replace(file, spec=file.spec.model_copy(update={"items": name or beside.name}))


@contextmanager
def faults_named(names: dict[Path, str]) -> Iterator[None]:
    """Faults name files as their owner knows them, and never by a path on the server."""
    try:
        yield
    except FaultyFileError as error:
        faults = (
            replace(
                fault,
                file=names.get(Path(fault.file), Path(fault.file).name),
                message=NO_ITEMS if fault.message.startswith("items: there is no file") else fault.message,
            )
            for fault in error.faults
        )
        raise FaultyFileError(*faults) from None


def stored_items(study: Study, limit: int | None = None) -> list[ItemRow]:
    rows = study.items.order_by("position").values_list("key", "text", "scenario", "columns")
    return [ItemRow(*row) for row in rows[:limit].iterator()]


def write_items(path: Path, items: Iterable[ItemRow]) -> Path:
    return write_rows(path, [{"id": i.key, "text": i.text, "scenario": i.scenario} | i.columns for i in items])


def write_rows(path: Path, rows: Sequence[Mapping[str, str]]) -> Path:
    columns = dict.fromkeys([*REQUIRED_COLUMNS, *(name for row in rows for name in row)])
    write_csv(path, chain([list(map(storable, columns))], ([row.get(name) for name in columns] for row in rows)))
    return path
