"""Finds and removes what killed work leaves behind, in which an erased person could otherwise live on."""

import re
from pathlib import Path

from django.conf import settings
from django.db import connection

from annotation.errors import counted
from annotation.privacy import temporary_folders
from annotation.studies.staging import abandoned_stages, purge

# Release 0.1.0 made its temporary folders with no lock. They are known by their name, their mode and what they hold.
UNLOCKED_FOLDER = re.compile(r"(backup|restore)-[a-z0-9_]{8}")
UNLOCKED_CONTENT = re.compile(
    r"database.*|manifest\.json|secret-key|admin-password|prices\.yaml|editor|bystander\.sqlite3.*|upgraded\.zip|\..*"
)
FLUSH_DUE_FILE = ".flush-due"
FLUSH_WAIT_MILLISECONDS = 1_000  # raters cannot write meanwhile


def describe_leftovers() -> list[str]:
    found = []
    stages = abandoned_stages()
    if stages:
        found.append(f"the rows of {counted(len(stages), 'import or restore', 'imports or restores')}")
    folders = abandoned_folders()
    if folders:
        found.append(counted(len(folders), "temporary folder"))
    if flush_due_file().exists():
        found.append("erased rows in SQLite's log")
    return found


def clear_leftovers() -> None:
    for folder in abandoned_folders():  # first, since deleting rows takes room on a disk that may be full
        temporary_folders.remove(folder)
    stages = abandoned_stages()
    for study in stages:
        purge(study)
    if stages or flush_due_file().exists():
        flush_database_log()


def abandoned_folders() -> list[Path]:
    unlocked = [path for path in Path(settings.DATA_DIR).iterdir() if is_unlocked_temporary_folder(path)]
    return temporary_folders.abandoned_folders() + unlocked


def is_unlocked_temporary_folder(path: Path) -> bool:
    if not UNLOCKED_FOLDER.fullmatch(path.name) or path.is_symlink() or not path.is_dir():
        return False
    is_private = path.stat().st_mode & 0o777 == 0o700
    return is_private and all(UNLOCKED_CONTENT.fullmatch(entry.name) for entry in path.iterdir())


def flush_due_file() -> Path:
    return Path(settings.DATA_DIR, FLUSH_DUE_FILE)


def flush_database_log() -> None:
    """Empties SQLite's write-ahead log, which keeps deleted rows readable until it is overwritten.

    A long read elsewhere can prevent that. It is then noted as due, and `clear_leftovers` tries again.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    flush_due_file().touch()
    with connection.cursor() as cursor:
        [usual_wait] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {FLUSH_WAIT_MILLISECONDS}")
        try:
            was_blocked, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait}")
    if not was_blocked:
        flush_due_file().unlink(missing_ok=True)
