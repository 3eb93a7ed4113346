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
    import pytest  # the fault drill uses this module, and needs no test tools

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

    def up(self, *arguments, port=0):
        with (self.folder / "up.log").open("w") as log:
            command = [*self.command, "up", "--port", str(port), *arguments]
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

    def processes(self, word=""):
        """The living processes of `up` with this word in their command, as {id: parent's id}. It needs Linux."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                state, parent, group = (folder / "stat").read_text().rpartition(")")[2].split()[:3]
                is_ours = int(group) == self.server.pid and state != "Z"
                if is_ours and (not word or word in (folder / "cmdline").read_text().split("\0")):
                    found[int(folder.name)] = int(parent)
        return found

    def child(self, word):
        return next((pid for pid, parent in self.processes(word).items() if parent == self.server.pid), None)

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
