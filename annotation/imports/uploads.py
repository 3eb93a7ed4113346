"""Uploaded data. It waits in the folder of the job that first reads it, until it is used or that job is cleared."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from django.core.files import File

from annotation.errors import BystanderError
from annotation.models.jobs import Job, jobs_folder


class Upload(NamedTuple):
    job: str
    names: Sequence[str]

    @classmethod
    def of(cls, job: Job) -> "Upload":
        """The upload that the job reads: its own, or that of the job which its `source` names."""
        return cls(job.arguments.get("source") or str(job.pk), job.arguments["names"])

    @property
    def folder(self) -> Path:
        return jobs_folder() / self.job

    @contextmanager
    def paths(self) -> Iterator[list[Path]]:
        """Gives the files' paths. Errors that are raised within name the files, and not the server's folders."""
        paths = [self.folder / name for name in self.names]
        if not all(path.is_file() for path in paths):
            raise BystanderError("This upload has been used or discarded. Upload the file again.")
        try:
            yield paths
        except BystanderError as error:
            raise BystanderError(self.without_folder(str(error))) from error

    def without_folder(self, message: str) -> str:
        return message.replace(f"{self.folder}/", "")

    def discard(self) -> None:
        for name in self.names:
            (self.folder / name).unlink(missing_ok=True)


def by_plain_name(files: Iterable["File[Any]"]) -> dict[str, "File[Any]"]:
    """The files under names that their owner will recognise, made of letters, digits, '.', '-' and '_' alone."""
    named: dict[str, File[Any]] = {}
    for file in files:
        name = re.sub(r"[^\w.-]+", "_", file.name or "")[-56:].lstrip(".") or "upload"
        if name in named:
            name = f"{len(named) + 1}-{name}"
        named[name] = file
    return named
