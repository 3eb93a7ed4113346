"""Real commands that work the queue themselves, ended by real signals."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from threading import Event

import pytest

from bystander.server.processes import GRACE_SECONDS
from tests.runs.helpers import worker
from tests.support.install import eventually
from tests.support.model_server import SILENCE, first_options
from tests.support.studies import write_study

pytestmark = pytest.mark.slow

MONEY = ("--budget", "1", "--concurrency", "4")
# A shell's background jobs ignore Ctrl-C. With a terminal, the command makes it its own, as a shell's child has.
LAUNCHER = """
import fcntl, os, signal, sys, termios
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.signal(signal.SIGHUP, signal.SIG_IGN if os.environ.get("NOHUP") else signal.SIG_DFL)
if os.isatty(0):
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def commands(install, model_server):
    install.run("study", "create", write_study(install.folder))
    served = ("--base-url", model_server.url, *MONEY)
    return {
        "queue": ("run", "office", "--model", "openai:x", "--price", "1,10", "--label", "bot", *served),
        "run": ("run", "office", "--model", "openai:x", "--price", "1,10", "--label", "bot", *served, "--wait"),
        "watch": ("runs", "watch", "office", "bot"),
        "scenes": ("scenes", "run", "--subject=openai:x", "--subject-price=1,10", "--episodes=8", *served, "--wait"),
    }


@pytest.fixture
def may_answer(model_server):
    event = Event()
    model_server.respond = lambda request: event.wait() and first_options(request)
    yield event
    event.set()


@contextmanager
def running(install, arguments, terminal=None, **env):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal) if terminal else {"stdin": subprocess.DEVNULL}
    command = [sys.executable, "-c", LAUNCHER, *install.command, *arguments]
    with subprocess.Popen(command, env=install.env | env, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def is_paused(install):
    return install.count("runs_run where halt = 'paused'") + install.count("scenes_scenerun where halt = 'paused'")


def assert_nothing_is_lost(install, model_server):
    assert len(model_server.requests) == install.count("runs_attempt where outcome = 'answered'") == 4
    assert install.sql("select held, shifts from runs_ledger") == [(0, "{}")]


@pytest.mark.parametrize(("name", "number"), [("run", "SIGTERM"), ("watch", "SIGINT"), ("scenes", "SIGHUP")])
def test_a_signal_pauses_the_run_and_stores_its_calls(install, model_server, commands, may_answer, name, number):
    if name == "watch":
        install.run(*commands["queue"])
    with running(install, commands[name]) as process:
        eventually(lambda: len(model_server.requests) == 4)
        process.send_signal(signal.Signals[number])
        eventually(lambda: is_paused(install))
        process.send_signal(signal.SIGHUP)
        may_answer.set()

        assert process.wait(60) == 1
    assert_nothing_is_lost(install, model_server)


def test_closing_the_terminal_pauses_the_run_and_stores_its_calls(install, model_server, commands, may_answer):
    window, terminal = pty.openpty()
    with running(install, commands["run"], terminal, TERM="xterm") as process:
        os.close(terminal)
        while len(model_server.requests) < 4:
            os.read(window, 65_536)
        os.close(window)
        eventually(lambda: is_paused(install))
        may_answer.set()
        process.wait(60)

    assert_nothing_is_lost(install, model_server)


@pytest.mark.parametrize("command", ["up --port 0", "worker"])
def test_closing_a_workers_terminal_lets_its_calls_land(install, model_server, commands, may_answer, command):
    install.run(*commands["queue"])
    window, terminal = pty.openpty()
    with running(install, command.split(), terminal) as process:
        os.close(terminal)
        eventually(lambda: len(model_server.requests) == 4 and any(install.data_dir.glob("cache/*.djcache")))
        os.close(window)
        os.killpg(process.pid, signal.SIGHUP)  # as the shell does to each of its jobs
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS + 2)  # by now, `up` has tried to say that it is waiting
        may_answer.set()
        process.wait(60)

    assert_nothing_is_lost(install, model_server)


def test_a_second_ctrl_c_gives_the_calls_up_and_keeps_their_record(install, model_server, commands):
    model_server.respond = lambda request: SILENCE
    with running(install, commands["run"]) as process:
        eventually(lambda: len(model_server.requests) == 4)
        process.send_signal(signal.SIGINT)
        eventually(lambda: is_paused(install))
        process.send_signal(signal.SIGINT)

        assert process.wait(60) == 1
    assert install.count("runs_attempt where outcome = 'failed' and held > 0") == 4
    assert install.count("runs_sample where outcome != '' or claimed_by != ''") == 0


@pytest.mark.parametrize("keeper", ["nohup", "worker"])
def test_a_run_that_needs_no_terminal_outlives_it(install, model_server, commands, may_answer, keeper):
    def hang_up(**env):
        with running(install, commands["run"], **env) as process:
            eventually(lambda: len(model_server.requests) == 4)
            process.send_signal(signal.SIGHUP)
            may_answer.set()
            process.wait(60)
        eventually(lambda: is_paused(install) or not install.count("runs_sample where outcome = ''"))

    if keeper == "nohup":
        hang_up(NOHUP="yes")
    else:
        with worker(install):
            eventually(lambda: any(install.data_dir.glob("cache/*.djcache")))
            hang_up()

    assert not is_paused(install)
