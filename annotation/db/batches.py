"""Long writes and long reads, done so that raters never wait for one."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from django.db import connection

T = TypeVar("T")
ReportProgress = Callable[[int, int | None, str], None]  # done, of how many, and at what

BATCH_SIZE = 2_000
# SQLite keeps no queue: a waiting writer looks again every 0.1 s, and would never find the lock free without a gap.
GAP_SECONDS = 0.11


def ignore_progress(done: int, total: int | None, note: str) -> None:
    pass


def in_batches(rows: Iterable[T], size: int | None = None) -> Iterator[list[T]]:
    """Yields lists of rows to write, and leaves a gap between them in which others can write."""
    remaining, size = iter(rows), size or BATCH_SIZE
    batch = list(islice(remaining, size))
    while batch:
        yield batch
        gap_ends = time.monotonic() + GAP_SECONDS
        batch = list(islice(remaining, size))
        if batch and connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(max(0, gap_ends - time.monotonic()))


@contextmanager
def snapshot() -> Iterator[None]:
    """Has the reads within it see the database at one moment. Unlike `atomic` on SQLite, it takes no write lock."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("COMMIT")
