"""Copies an archive's rows into the database under new keys."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from uuid import uuid4

from django.db import models, transaction

from annotation.archives.format import Archive, Row
from annotation.db.batches import Report, ignore_progress, in_batches
from annotation.db.bulk_insert import Inserter
from annotation.db.study_tables import STUDY, StudyTable, keys_of, target_of


class Loader:
    """`adjustments` change rows before they are stored, by table name."""

    def __init__(
        self, archive: Archive, tables: Sequence[StudyTable], adjustments: Mapping[str, Callable[[Row], None]]
    ) -> None:
        self.archive, self.tables, self.adjustments = archive, tables, adjustments
        self.new_keys: dict[str, dict[Any, Any]] = {}  # by table, then by the key in the archive
        self.left_out = 0  # rows that need something which is not in the archive, such as another study's item
        self._targets = {target_of(key) for table in tables for key in keys_of(table.model)}
        self._postponed: list[tuple[StudyTable, Any, models.ForeignKey[Any, Any], Any]] = []

    def load_into(self, study_id: int, archived_study_id: int, report: Report = ignore_progress) -> None:
        self.new_keys[STUDY] = {archived_study_id: study_id}
        done, total = 0, sum(self.archive.manifest.tables.values())
        for table in self.tables[1:]:
            for count in self._load(table):
                report(done := done + count, total, f"Restoring {table.model._meta.verbose_name_plural}")
        for batch in in_batches(self._postponed, 200):
            with transaction.atomic():
                for table, old_key, key, old_target in batch:
                    rows = table.model._base_manager.filter(pk=self.new_keys[table.name][old_key])
                    rows.update(**{key.attname: self.new_keys.get(target_of(key), {}).get(old_target)})

    def _load(self, table: StudyTable) -> Iterator[int]:
        meta = table.model._meta
        new_keys: dict[Any, Any] = {}
        is_numbered, primary = isinstance(meta.pk, models.AutoField), meta.pk.attname
        names = [field.attname for field in meta.local_concrete_fields if not (is_numbered and field.primary_key)]
        inserter = Inserter(table.model, names)
        is_referred_to = table.name in self._targets or any(key.null for key in keys_of(table.model))
        for batch in in_batches(self._relinked(table)):
            rows = [row for _, row in batch]
            renew_taken_secrets(table.model, rows)
            prepared = [inserter.prepare([row[name] for name in names]) for row in rows]
            numbers = inserter.insert(prepared, wants_keys=is_numbered and is_referred_to)
            if is_referred_to:
                new_keys.update(zip((old for old, _ in batch), numbers or [row[primary] for row in rows], strict=True))
            yield len(batch)
        self.new_keys[table.name] = new_keys

    def _relinked(self, table: StudyTable) -> Iterator[tuple[Any, Row]]:
        """Each row with its old key. A key can only ever lead to a row of the same archive."""
        keys = [(key, self.new_keys.get(target_of(key))) for key in keys_of(table.model)]
        primary, adjust = table.model._meta.pk.attname, self.adjustments.get(table.name)
        for row in self.archive.rows(table.model):
            old_key, later = row[primary], []
            for key, new_keys in keys:
                if new_keys is None and row[key.attname] is not None:
                    later.append((table, old_key, key, row[key.attname]))
                row[key.attname] = new_keys.get(row[key.attname]) if new_keys else None
            if not all(key.null or row[key.attname] is not None for key, _ in keys):
                self.left_out += 1
                continue
            self._postponed += later
            if adjust:
                adjust(row)
            yield old_key, row


def renew_taken_secrets(model: type[models.Model], rows: list[Row]) -> None:
    """A token that this install has already, as when a study is restored beside itself, is drawn again."""
    for field in model._meta.local_concrete_fields:
        if field.unique and isinstance(field, models.CharField | models.UUIDField):
            holders = model._base_manager.filter(**{f"{field.name}__in": [row[field.attname] for row in rows]})
            taken = set(holders.values_list(field.name, flat=True))
            for row in rows:
                if row[field.attname] in taken:
                    is_uuid = isinstance(field, models.UUIDField)
                    row[field.attname] = uuid4() if is_uuid else secrets.token_hex(16)[: field.max_length]
