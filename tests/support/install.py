"""Bystander as a user meets it: real commands in real processes, on a data folder of its own."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
NOT_INHERITED = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")


def eventually(condition, seconds=300):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


class Install:
    def __init__(self, folder):
        self.folder, self.data_dir, self.server = folder, folder / "data", None
        self.command = [str(Path(sys.executable).with_name("bystander"))]
        self.env = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
        self.env["BYSTANDER_DATA_DIR"] = str(self.data_dir)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()

    def attempt(self, *arguments):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=600)

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def up(self, *arguments):
        with (self.folder / "up.log").open("w") as log:
            command = [*self.command, "up", "--port", "0", *arguments]
            self.server = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=log, stderr=log, start_new_session=True
            )
        eventually(lambda: "Data folder:" in self.log or self.server.poll() is not None)
        assert self.server.poll() is None, self.log
        self.url = self.printed("Console").removesuffix("/console/")

    def stop(self):
        self.server.terminate()
        return self.server.wait(60)

    def kill(self):
        if self.server:
            with suppress(ProcessLookupError):
                os.killpg(self.server.pid, signal.SIGKILL)
            self.server.wait()
            self.server = None

    @property
    def log(self):
        return (self.folder / "up.log").read_text()

    def printed(self, name):
        return re.search(rf"{name}: +(.+)", self.log)[1]

    def sql(self, query):
        with closing(sqlite3.connect(self.data_dir / "bystander.sqlite3", timeout=30)) as database:
            return database.execute(query).fetchall()

    def count(self, table):
        return self.sql(f"select count(*) from {table}")[0][0]
