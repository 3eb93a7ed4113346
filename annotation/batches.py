"""Long writes, cut into short transactions so that raters never wait for one."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import connection

T = TypeVar("T")

BATCH_SIZE = 2_000
# SQLite keeps no queue: a waiting writer looks again every 0.1 s, and would never find the lock free without a gap.
GAP_SECONDS = 0.11


def in_batches(rows: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(rows)
    batch = list(islice(remaining, BATCH_SIZE))
    while batch:
        yield batch
        batch = list(islice(remaining, BATCH_SIZE))
        if batch and connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(GAP_SECONDS)
