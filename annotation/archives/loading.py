"""Copies an archive's rows into the database under new keys."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from django.db import models, transaction

from annotation.archives.format import Archive, ArchivedRow
from annotation.db.batches import ReportProgress, ignore_progress, in_batches
from annotation.db.bulk_insert import Inserter
from annotation.db.study_tables import STUDY, StudyTable, keys_of, target_of


class PostponedLink(NamedTuple):
    """A foreign key into a table that was not loaded yet, which is set once all are."""

    table: StudyTable
    old_key: Any
    key: "models.ForeignKey[Any, Any]"
    old_target: Any


class ArchiveLoader:
    """Stores an archive's tables one by one, and points each foreign key at its row's new id.

    `adjustments` change rows before they are stored, by table name.
    """

    def __init__(
        self, archive: Archive, tables: Sequence[StudyTable], adjustments: Mapping[str, Callable[[ArchivedRow], None]]
    ) -> None:
        self.archive, self.tables, self.adjustments = archive, tables, adjustments
        self.new_keys: dict[str, dict[Any, Any]] = {}  # by table, then by the key in the archive
        self.left_out = 0  # rows that need something which is not in the archive, such as another study's item
        self._targets = {target_of(key) for table in tables for key in keys_of(table.model)}
        self._postponed: list[PostponedLink] = []

    def load_into(self, study_id: int, archived_study_id: int, report: ReportProgress = ignore_progress) -> None:
        self.new_keys[STUDY] = {archived_study_id: study_id}
        done, total = 0, sum(self.archive.manifest.tables.values())
        for table in self.tables[1:]:
            for count in self._load(table):
                done += count
                report(done, total, f"Restoring {table.model._meta.verbose_name_plural}")
        self._set_postponed_links()

    def _set_postponed_links(self) -> None:
        for batch in in_batches(self._postponed, 200):
            with transaction.atomic():
                for table, old_key, key, old_target in batch:
                    rows = table.model._base_manager.filter(pk=self.new_keys[table.name][old_key])
                    new_target = self.new_keys.get(target_of(key), {}).get(old_target)
                    rows.update(**{key.attname: new_target})

    def _load(self, table: StudyTable) -> Iterator[int]:
        """Stores a table's rows, and yields the size of each batch."""
        meta = table.model._meta
        new_keys: dict[Any, Any] = {}
        is_numbered = isinstance(meta.pk, models.AutoField)
        names = [field.attname for field in meta.local_concrete_fields if not (is_numbered and field.primary_key)]
        inserter = Inserter(table.model, names)
        is_referred_to = table.name in self._targets or any(key.null for key in keys_of(table.model))
        for batch in in_batches(self._relinked(table), table.batch_size):
            rows = [row for _, row in batch]
            renew_taken_secrets(table.model, rows)
            prepared = []
            for row in rows:
                prepared.append(inserter.prepare([row[name] for name in names]))
            numbers = inserter.insert(prepared, wants_keys=is_numbered and is_referred_to)
            if is_referred_to:
                old_keys = [old_key for old_key, _ in batch]
                stored_keys = numbers or [row[meta.pk.attname] for row in rows]
                new_keys.update(zip(old_keys, stored_keys, strict=True))
            yield len(batch)
        self.new_keys[table.name] = new_keys

    def _relinked(self, table: StudyTable) -> Iterator[tuple[Any, ArchivedRow]]:
        """Each row with its old key. A key can only ever lead to a row of the same archive."""
        keys = [(key, self.new_keys.get(target_of(key))) for key in keys_of(table.model)]
        primary = table.model._meta.pk.attname
        adjust = self.adjustments.get(table.name)
        for row in self.archive.rows(table.model):
            old_key = row[primary]
            later = []
            for key, new_keys in keys:
                old_target = row[key.attname]
                if new_keys is None and old_target is not None:
                    later.append(PostponedLink(table, old_key, key, old_target))
                row[key.attname] = new_keys.get(old_target) if new_keys else None
            if not all(key.null or row[key.attname] is not None for key, _ in keys):
                self.left_out += 1
                continue
            self._postponed += later
            if adjust:
                adjust(row)
            yield old_key, row


def renew_taken_secrets(model: type[models.Model], rows: list[ArchivedRow]) -> None:
    """A token that this install has already, as when a study is restored beside itself, is drawn again."""
    for field in model._meta.local_concrete_fields:
        if field.unique and isinstance(field, models.CharField | models.UUIDField):
            values = [row[field.attname] for row in rows]
            holders = model._base_manager.filter(**{f"{field.name}__in": values})
            taken = set(holders.values_list(field.name, flat=True))
            for row in rows:
                if row[field.attname] in taken:
                    is_uuid = isinstance(field, models.UUIDField)
                    row[field.attname] = uuid4() if is_uuid else secrets.token_hex(16)[: field.max_length]
