"""Runs gunicorn and a Celery worker together, and stops them together."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from threading import Event

from django.conf import settings

from annotation.errors import BystanderError, counted

HOST = "127.0.0.1"
GRACE_SECONDS = 6
GRACE_SECONDS_FOR_CALLS = 120  # a call that is cut short is paid for twice


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port), backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise BystanderError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None


def web_command(listener: socket.socket) -> list[str]:
    return [
        *("gunicorn", "bystander.wsgi", f"--bind=fd://{listener.fileno()}", "--preload", "--no-control-socket"),
        *("--worker-class=gthread", f"--workers={min(os.cpu_count() or 1, 4)}", "--threads=4"),
        *(f"--graceful-timeout={GRACE_SECONDS - 1}", "--log-level=warning"),
    ]


WORKER_COMMAND = [
    *("celery", "--quiet", "--app=bystander.celery", "worker", "--loglevel=warning"),
    *("--without-gossip", "--without-mingle", "--without-heartbeat"),
]


def serve(listener: socket.socket, on_ready: Callable[[], None], calls_in_flight: Callable[[], int]) -> None:
    """Returns after Ctrl-C or SIGTERM. If either process ends by itself, the other is stopped too."""
    asked_to_stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: asked_to_stop.set())
    children = {"web server": spawn(web_command(listener), listener.fileno()), "worker": spawn(WORKER_COMMAND)}
    os.setpriority(os.PRIO_PROCESS, children["worker"].pid, 19)  # raters come before a local model
    try:
        is_ready = False
        while not asked_to_stop.is_set():
            for name, child in children.items():
                if child.poll() is not None and not asked_to_stop.is_set():
                    raise BystanderError(f"The {name} ended with status {child.returncode}. Its log is above.")
            if not is_ready and (is_ready := is_healthy(listener.getsockname()[1])):
                on_ready()
            time.sleep(0.1)
    finally:
        stop(list(children.values()), calls_in_flight, asked_again=asked_to_stop)


def spawn(command: list[str], *descriptors: int) -> subprocess.Popen[bytes]:
    environment = os.environ | {"BYSTANDER_DATA_DIR": str(settings.DATA_DIR)}
    # Both tools import from their working folder, where a researcher's own analysis.py would shadow our app.
    return subprocess.Popen(
        [sys.executable, "-m", *command], cwd=settings.DATA_DIR, env=environment, pass_fds=descriptors
    )


def is_healthy(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=1)) as connection:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    return False


def stop(children: list[subprocess.Popen[bytes]], calls_in_flight: Callable[[], int], asked_again: Event) -> None:
    def wait(seconds: float, worth_it: Callable[[], object] = lambda: True) -> None:
        deadline = time.monotonic() + seconds
        while any(child.poll() is None for child in children) and time.monotonic() < deadline and worth_it():
            time.sleep(0.1)

    for child in children:
        child.terminate()
    try:
        wait(GRACE_SECONDS)
        if any(child.poll() is None for child in children) and (count := calls_in_flight()):
            print(f"Waiting for {counted(count, 'model call')} to land. Ctrl-C again gives them up.", flush=True)
            asked_again.clear()
            wait(GRACE_SECONDS_FOR_CALLS, lambda: calls_in_flight() and not asked_again.is_set())
    finally:
        for child in children:
            child.kill()
            child.wait()
