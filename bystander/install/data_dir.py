"""The data folder: made on first use, readable by its owner alone."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotation.limits import MEGABYTE

FULL_DISK = "The data folder's disk is full. Make room on it. Until then, 'bystander backup' can write to another disk."


def make_folders(data_dir: Path) -> None:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    (data_dir / "queue").mkdir(mode=0o700, exist_ok=True)


def is_disk_full(data_dir: Path) -> bool:
    """Asks the disk, since SQLite may only say "disk I/O error"."""
    return data_dir.is_dir() and shutil.disk_usage(data_dir).free <= MEGABYTE


@contextmanager
def locked(data_dir: Path, name: str) -> Iterator[None]:
    """Lets in one process at a time, since several commands may start together on an empty folder."""
    make_folders(data_dir)
    with (data_dir / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def write_private(path: Path, text: str) -> None:
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)


def secret_key(data_dir: Path) -> str:
    path = data_dir / "secret-key"
    with locked(data_dir, "secret-key"):
        if not (path.exists() and path.stat().st_size):
            write_private(path, secrets.token_urlsafe(50))
        return path.read_text(encoding="utf-8").strip()
