"""Whether any Celery worker is alive. Each one says so through the cache."""

from contextlib import suppress
from threading import Event, Thread
from typing import Any

from celery import signals
from django.core.cache import cache
from redis import RedisError

HEARTBEAT_KEY, HEARTBEAT_SECONDS = "worker-heartbeat", 3

worker_leaving = Event()


def is_worker_alive() -> bool:
    try:
        return bool(cache.get(HEARTBEAT_KEY))
    except (RedisError, OSError):
        return False


def send_heartbeats() -> None:
    while not worker_leaving.is_set():
        with suppress(RedisError, OSError):
            cache.set(HEARTBEAT_KEY, True, timeout=3 * HEARTBEAT_SECONDS)
        worker_leaving.wait(HEARTBEAT_SECONDS)


def on_worker_ready(**_: Any) -> None:
    Thread(target=send_heartbeats, daemon=True).start()


def on_worker_leaving(**_: Any) -> None:
    worker_leaving.set()
    with suppress(RedisError):
        cache.delete(HEARTBEAT_KEY)


signals.worker_ready.connect(on_worker_ready)
signals.worker_shutting_down.connect(on_worker_leaving)
