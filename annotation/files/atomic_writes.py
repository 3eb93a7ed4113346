"""Writes a file beside its place, and moves it there only once it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from annotation.privacy.temporary_folders import scratch_folder


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Opens a text file that takes the place of `path` only once it is whole."""
    with draft_of(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


@contextmanager
def draft_of(path: Path, *, is_private: bool = False) -> Iterator[Path]:
    """Where to write, so that a failure halfway leaves an earlier file at `path` as it was."""
    if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout
        if is_private and not path.exists():  # a link to a file that is yet to be made
            path.touch(mode=0o600)
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as folder:
        draft = folder / "draft"
        if is_private:
            draft.touch(mode=0o600)
        yield draft
        draft.replace(path)
