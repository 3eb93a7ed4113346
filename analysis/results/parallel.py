"""Shares a list of tasks between this process and one more. Threads would not do: the arrays are too small."""

import atexit
import gc
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_started: ContextVar[ProcessPoolExecutor | None] = ContextVar("started", default=None)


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
    if not may_spawn or not has_second_core():
        meanwhile()
        yield from enumerate(task() for task in (*tasks, *own))
        return
    pool = _started.get() or new_pool()
    _started.set(None)
    try:
        futures = [submitted(pool, task) for task in tasks]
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


@contextmanager
def started_early() -> Iterator[ProcessPoolExecutor]:
    """The process that the next `share_out` will use, for a caller who has something for it to do until then."""
    pool = new_pool()
    _started.set(pool)
    try:
        yield pool
    finally:
        _started.set(None)
        pool.shutdown(wait=False, cancel_futures=True)


def has_second_core() -> bool:
    return (os.cpu_count() or 1) > 1


def new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=prepare_process)


def submitted(pool: ProcessPoolExecutor, task: Callable[[], T]) -> Future[T]:
    """If the process has died, the task is left waiting for this one to take."""
    try:
        return pool.submit(task)
    except BrokenProcessPool:
        return Future()


def prepare_process() -> None:
    collect_seldom()
    end_with_parent()


def collect_seldom() -> None:
    """For a process that only makes a report, which has many small objects and no cycles."""
    gc.set_threshold(100_000, 100)
    atexit.register(gc.freeze)  # or Python walks them all several times as it exits


def end_with_parent() -> None:
    """Have this process exit when its parent does, even if that is killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
