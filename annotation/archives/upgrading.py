"""Loads an older archive into an empty database of its own day, migrates that, and archives the study again."""

import sys
from pathlib import Path

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotation.archives.format import Archive
from annotation.archives.loading import ArchiveLoader
from annotation.archives.writing import write_archive
from annotation.db.bulk_insert import Inserter
from annotation.db.study_tables import study_tables
from annotation.models import Study


def main() -> None:
    if connection.introspection.table_names():
        sys.exit("The scratch database is not empty.")
    archive = Archive(Path(sys.argv[1]), sys.maxsize)
    old_state = MigrationExecutor(connection).migrate(archive.manifest.migrations)
    tables = study_tables(old_state.apps)
    [row] = archive.rows(tables[0].model)
    studies = Inserter(tables[0].model, list(row))
    studies.insert([studies.prepare(list(row.values()))])
    ArchiveLoader(archive, tables, {}).load_into(row["id"], row["id"])
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    write_archive(Study.objects.get(pk=row["id"]), Path(sys.argv[2]))
