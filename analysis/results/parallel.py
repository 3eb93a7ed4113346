"""Shares a list of tasks between this process and one more. Threads would not do: the arrays are too small."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

T = TypeVar("T")


def share_out(
    tasks: Sequence[Callable[[], T]],
    own: Sequence[Callable[[], T]],
    meanwhile: Callable[[], object],
    *,
    may_spawn: bool,
) -> Iterator[tuple[int, T]]:
    """Run the tasks, and yield each one's position in `[*tasks, *own]` with its result. `tasks` must pickle.

    The other process starts on `tasks`. This one does `meanwhile` and `own`, and then takes `tasks` from the far end.
    """
    if not may_spawn or (os.cpu_count() or 1) < 2:
        meanwhile()
        yield from enumerate(task() for task in (*tasks, *own))
        return
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=prepare_process)
    try:
        futures = [pool.submit(task) for task in tasks]
        meanwhile()
        for position, task in enumerate(own, start=len(tasks)):
            yield position, task()
        for position, future in reversed(list(enumerate(futures))):
            try:
                yield position, tasks[position]() if future.cancel() else future.result()
            except BrokenProcessPool:
                yield position, tasks[position]()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def prepare_process() -> None:
    collect_seldom()
    end_with_parent()


def collect_seldom() -> None:
    """For a process that only makes a report, which has many small objects and no cycles."""
    gc.set_threshold(100_000, 100)


def end_with_parent() -> None:
    """Have this process exit when its parent does, even if that is killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
