"""Temporary folders that do not outlive a killed process for good, since they can hold people's data.

Its maker holds a lock on each, which the system frees the moment that the maker dies. A folder outside the data
folder has a link in it, so that one look there finds them all.
"""

import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

PREFIX = ".bystander-scratch-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder in `parent`, or among the system's temporary files, which is removed after the block."""
    folder = (parent or Path(tempfile.gettempdir())).resolve() / f"{PREFIX}{secrets.token_hex(8)}"
    link = Path(settings.DATA_DIR, folder.name)
    # Made under another name, so that nobody finds it before it is locked and takes it for abandoned.
    unlocked = folder.with_name(f".new{folder.name}")
    try:
        unlocked.mkdir(mode=0o700)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder.parent)) from None
    with locked(unlocked):
        try:
            unlocked.rename(folder)
            with suppress(OSError):  # it is in the data folder itself, or that is absent or full
                link.symlink_to(folder)
            yield folder
        finally:
            remove(folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network disks have no locks, and `is_held` then takes the folder for held
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    """Whether a living process has a lock on this file or folder. When that cannot be told, it counts as held."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return True
    finally:
        os.close(descriptor)
    return False


def abandoned_folders() -> list[Path]:
    entries = Path(settings.DATA_DIR).glob(f"{PREFIX}*")
    folders = [entry.readlink() if is_link_to_scratch(entry) else entry for entry in entries]
    return [folder for folder in folders if not is_held(folder)]


def is_link_to_scratch(entry: Path) -> bool:
    with suppress(OSError):
        return entry.readlink().name == entry.name
    return False


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        with suppress(OSError):
            Path(settings.DATA_DIR, folder.name).unlink()
