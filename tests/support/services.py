"""Real PostgreSQL and Redis servers, of a test's own, on free loopback ports."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg
import redis

from tests.support.install import eventually, unavailable


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self):
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        if not found:
            unavailable("PostgreSQL is not installed")
        self.pg_ctl, self.port, self.numbers = found, free_port(), count()
        self.folder = Path(tempfile.mkdtemp(prefix="bystander-postgres-"))
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)

    def __enter__(self):
        self.control("initdb", "-o", "--username=bystander --auth=trust --encoding=UTF8 --no-sync")
        self.control("start", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder}")
        return self

    def __exit__(self, *exception):
        self.control("stop", "-m", "immediate")
        shutil.rmtree(self.folder)

    def control(self, *arguments):
        command = [self.pg_ctl, "-D", "data", "-w", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def new_database(self):
        server, name = f"postgresql://bystander@127.0.0.1:{self.port}", f"test{next(self.numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return f"{server}/{name}"


class Redis:
    """It keeps nothing on disk, so a restart loses every message."""

    def __init__(self):
        if not shutil.which("redis-server"):
            unavailable("Redis is not installed")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self.answers)

    def answers(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()

    def stop(self):
        self.process.kill()
        self.process.wait()
