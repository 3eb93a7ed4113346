"""An archive is a zip file with a manifest, and one file of JSON lines for each database table."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import models
from django.db.migrations.loader import MigrationLoader
from pydantic import BaseModel, ValidationError

from annotation.db.study_tables import study_tables
from annotation.errors import BystanderError
from annotation.files.text import ZIP_ERRORS
from annotation.limits import MEGABYTE

FORMAT, VERSION = "bystander-archive", 1
MANIFEST = "manifest.json"
UPDATE_ADVICE = "It was made by a newer version of Bystander. Update this install, and restore it again."

ArchivedRow = dict[str, Any]


class Manifest(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    bystander: str
    made_at: datetime
    slug: str
    title: str
    is_simulation: bool
    migrations: list[tuple[str, str]]  # the latest of each app, which say what shape the rows have
    tables: dict[str, int]  # how many rows each has


def latest_migrations(loader: MigrationLoader) -> list[tuple[str, str]]:
    apps = {table.model._meta.app_label for table in study_tables()}
    return sorted(node for node in loader.graph.leaf_nodes() if node[0] in apps)


def member_name(table: str) -> str:
    return f"tables/{table}.jsonl"


class Archive:
    """An archive's file, whose size and manifest have been checked."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path, self.max_bytes = path, max_bytes
        with self._opened() as file:
            size = sum(member.file_size for member in file.infolist())
            if size > max_bytes:
                raise BystanderError(
                    f"The archive unpacks to {size / MEGABYTE:,.0f} MB, over the limit of {max_bytes / MEGABYTE:g} MB. "
                    "If you trust it, raise the limit with: bystander restore --limit-mb"
                )
            data = json.loads(file.read(MANIFEST)) if file.getinfo(MANIFEST).file_size < MEGABYTE else None
            if not isinstance(data, dict) or data.get("format") != FORMAT:
                raise KeyError(MANIFEST)
            version = data.get("version")
            if isinstance(version, int) and version > VERSION:
                raise BystanderError(
                    f"This archive has format {version}, and {VERSION} is the latest here. {UPDATE_ADVICE}"
                )
            self.manifest = Manifest.model_validate(data)

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as file:
                yield file
        except (*ZIP_ERRORS, KeyError, ValueError, ValidationError, RuntimeError):
            raise BystanderError(f"{self.path.name} is not a Bystander archive, or it is damaged.") from None

    def rows(self, model: type[models.Model]) -> Iterator[ArchivedRow]:
        """A table's rows, by each field's name in the database, with the values that the field would hold."""
        table = model._meta.label_lower
        fields = {field.attname: field for field in model._meta.local_concrete_fields}
        if table not in self.manifest.tables:
            return
        with self._opened() as file, file.open(member_name(table)) as lines:
            count = 0
            for line in lines:
                row = json.loads(line)
                count += 1
                if not isinstance(row, dict) or not row.keys() <= fields.keys():
                    raise ValueError(table)
                yield {
                    name: field.to_python(row[name]) if name in row else field.get_default()
                    for name, field in fields.items()
                }
            if count != self.manifest.tables[table]:
                raise ValueError(table)
