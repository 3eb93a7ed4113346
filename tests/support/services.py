"""Real PostgreSQL, Redis and Caddy servers, of a test's own, on free loopback ports."""

import os
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg
import redis

from tests.support.install import ROOT, eventually, unavailable


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_pg_ctl():
    return shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, *options):
        if not (found := find_pg_ctl()):
            unavailable("PostgreSQL is not installed")
        self.options = options
        self.pg_ctl, self.port, self.numbers = found, free_port(), count()
        self.folder = Path(tempfile.mkdtemp(prefix="bystander-postgres-"))
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)

    def __enter__(self):
        self.control("initdb", "-o", "--username=bystander --auth=trust --encoding=UTF8 --no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = " ".join([f"-p {self.port} -h 127.0.0.1 -k {self.folder}", *self.options])
        self.control("start", "-l", "log", "-o", options)

    def stop(self):
        """As in a crash: the next start has to recover."""
        self.control("stop", "-m", "immediate")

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


class Caddy:
    """The shipped Caddyfile at https://localhost, with a certificate from an authority that lives in `folder`."""

    def __init__(self, folder):
        if not shutil.which("caddy"):
            unavailable("Caddy is not on the PATH")
        self.folder, self.port, self.http_port, self.web_port = folder / "caddy", free_port(), free_port(), free_port()
        self.url = f"https://localhost:{self.port}"
        self.command = ["caddy", "run", "--config", str(ROOT / "deploy" / "Caddyfile")]
        self.authority = self.folder / "caddy" / "pki" / "authorities" / "local" / "root.crt"
        self.env = {
            "BYSTANDER_PUBLIC_URL": self.url,
            "BYSTANDER_WEB": f"127.0.0.1:{self.web_port}",
            "BYSTANDER_PROXY_WAIT": "3s",
            "CADDY_OPTIONS": f"default_bind 127.0.0.1\nhttp_port {self.http_port}\nhttps_port {self.port}",
            **dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder)),
        }

    def __enter__(self):
        self.folder.mkdir()
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(self.command, env=os.environ | self.env, stdout=log, stderr=log)
        eventually(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, self.log
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as connection:
            self.trust.wrap_socket(connection, server_hostname="localhost").close()
            return True

    @property
    def trust(self):
        return ssl.create_default_context(cafile=self.authority)

    @property
    def log(self):
        return (self.folder / "log").read_text()
