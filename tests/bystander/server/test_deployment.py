"""The compose file's own commands and settings, run as plain processes behind the shipped proxy."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest

from tests.support import crowd as raters
from tests.support.browser import go_on
from tests.support.install import ROOT, Install, eventually, unavailable
from tests.support.model_server import ModelServer, error
from tests.support.services import Caddy, Postgres, free_port

KEY = "a-key-that-no-log-may-hold"


def compose_config(folder, **variables):
    """As `docker compose` reads it, with the variables in a .env file."""
    if not shutil.which("docker-compose"):
        unavailable("docker-compose is not on the PATH")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}='{value}'\n" for name, value in variables.items()))
    command = ["docker-compose", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


def test_the_compose_file_has_no_default_secret(tmp_path):
    result = compose_config(tmp_path, BYSTANDER_PUBLIC_URL="https://study.example.org")

    assert result.returncode != 0
    assert "POSTGRES_PASSWORD is missing a value: set it in .env" in result.stderr


def test_every_service_has_a_health_check_and_only_the_proxy_can_be_reached(tmp_path):
    result = compose_config(tmp_path, BYSTANDER_PUBLIC_URL="https://study.example.org", POSTGRES_PASSWORD="x")
    services = json.loads(result.stdout)["services"]
    volumes = {
        name: [v["source"] for v in one.get("volumes", []) if v["type"] == "volume"] for name, one in services.items()
    }

    assert result.stderr == ""
    assert all(one["healthcheck"]["test"] and one["restart"] == "unless-stopped" for one in services.values())
    assert [name for name, one in services.items() if "ports" in one] == ["proxy"]
    assert volumes == {
        "web": ["data"],
        "worker": ["data"],
        "database": ["database"],
        "proxy": ["certificates"],
        "redis": [],
    }


def test_the_image_gets_all_that_the_wheel_needs_and_does_not_run_as_root():
    dockerfile, let_in = (
        (ROOT / "Dockerfile").read_text(),
        re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M),
    )
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    server = re.search(r"image: postgres:(\d+)", (ROOT / "docker-compose.yml").read_text())[1]

    assert {*let_in} == {*wheel["only-include"], "pyproject.toml", "requirements.txt", "README.md", "LICENSE"}
    assert re.findall(r"^USER (.+)", dockerfile, re.M) == ["bystander"]
    assert f"postgresql-client-{server} " in dockerfile


class Stack:
    """Only hosts, ports and paths differ from the compose file."""

    def __init__(self, folder, exits):
        self.folder, self.exits, self.proxy, self.install = folder, exits, Caddy(folder), Install(folder)
        given = {"BYSTANDER_PUBLIC_URL": self.proxy.url, "POSTGRES_PASSWORD": "p@ss/word#1", "BYSTANDER_MODEL_KEY": KEY}
        self.services = json.loads(compose_config(folder, **given).stdout)["services"]
        self.postgres = exits.enter_context(Postgres(*self.services["database"]["command"][1:]))
        self.places = {
            "0.0.0.0": "127.0.0.1",
            "8000": self.proxy.web_port,
            "5432": self.postgres.port,
            "6379": free_port(),
            "/data": self.install.data_dir,
            "/etc/caddy": ROOT / "deploy",
        }
        self.create_database()
        self.install.env |= self.environment("web") | {"SSL_CERT_FILE": str(self.proxy.authority)}
        self.install.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.proxy.command, self.processes = self.command("proxy"), {}
        self.proxy.env |= self.environment("proxy")
        exits.enter_context(self.proxy)
        self.start("redis", "--bind", "127.0.0.1")
        self.start("web")
        self.start("worker")

    def here(self, text):
        text = re.sub(r"\b(database|redis|web):(?=\d)", "127.0.0.1:", text)
        pattern = rf"(?<!\w)({'|'.join(map(re.escape, self.places))})(?!\w)"
        return re.sub(pattern, lambda found: str(self.places[found[0]]), text)

    def command(self, name):
        return [self.here(word) for word in self.services[name]["command"]]

    def environment(self, name):
        return {variable: self.here(value) for variable, value in self.services[name]["environment"].items()}

    def create_database(self):
        """As the image does on its first start."""
        given = self.services["database"]["environment"]
        with psycopg.connect(self.postgres.new_database(), autocommit=True) as connection:
            connection.execute(f"create database {given['POSTGRES_USER']}")
            connection.execute(f"alter user {given['POSTGRES_USER']} password '{given['POSTGRES_PASSWORD']}'")
            (self.postgres.folder / "data" / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
            connection.execute("select pg_reload_conf()")

    def start(self, name, *options):
        env = self.install.env | (self.environment(name) if "environment" in self.services[name] else {})
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = process = subprocess.Popen(
                [*self.command(name), *options],
                cwd=self.folder,
                env=env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.exits.callback(kill, process)
        eventually(lambda: process.poll() is not None or self.is_healthy(name))
        assert process.poll() is None, self.log(name)

    def is_healthy(self, name):
        check = [self.here(word) for word in self.services[name]["healthcheck"]["test"][1:]]
        return subprocess.run(check, env=self.install.env, capture_output=True).returncode == 0

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    @contextmanager
    def browser(self):
        with httpx.Client(base_url=self.proxy.url, verify=self.proxy.trust, timeout=120, trust_env=False) as client:
            yield client

    def sql(self, statement):
        url, password = self.install.env["DATABASE_URL"], self.install.env["PGPASSWORD"]
        with psycopg.connect(url, password=password, autocommit=True) as connection:
            connection.execute(statement)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.fixture
def stack(tmp_path):
    with ExitStack() as exits:
        yield Stack(tmp_path, exits)


@pytest.mark.slow
def test_the_compose_stack_serves_raters_and_staff_behind_https_and_keeps_them_out_of_its_logs(stack, open_page):
    """One stack serves every check, since it takes long to start."""
    raters.open_study(stack.install)

    assert stack.is_healthy("database")
    assert "no issues" in stack.install.run("check", "--deploy", "--fail-level", "WARNING")
    report = stack.install.run("doctor")
    assert re.findall(r"^ok +(\w+)", report, re.M)[:4] == ["database", "broker", "worker", "address"]
    forms_pass_from_the_public_origin_alone(stack)
    token = faults_are_logged_without_anyone_in_them(stack)
    a_rater_outlasts_a_dead_web_server(stack, open_page(ignore_https_errors=True))
    a_backup_taken_under_load_can_be_restored(stack)

    for name in ("web", "worker"):
        stack.processes[name].terminate()
    assert [stack.processes[name].wait(120) for name in ("web", "worker")] == [0, 0]
    password = (stack.install.data_dir / "admin-password").read_text()
    # At its start each server says where it listens, which is nobody's address.
    proxy_log = re.sub(rf"127\.0\.0\.1:({stack.proxy.port}|{stack.proxy.http_port})\b", "", stack.proxy.log)
    logs = stack.log("web") + stack.log("worker") + proxy_log
    assert not re.search(r"\d+\.\d+\.\d+\.\d+", logs), logs
    logs += (stack.postgres.folder / "log").read_text()
    assert [one for one in (KEY, password, token, raters.ID_PREFIX, "p@ss/word") if one in logs] == [], logs


def forms_pass_from_the_public_origin_alone(stack):
    public, entry = stack.proxy.url, f"/s/{raters.SLUG}/"
    with stack.browser() as browser:
        plain = browser.get(f"http://localhost:{stack.proxy.http_port}{entry}")
        assert plain.headers["Location"].startswith("https://localhost")

        def post(path, fields, origin):
            return browser.post(path, data=fields, headers={"Origin": origin}, follow_redirects=True)

        sign_in = raters.Form(browser.get("/console/sign-in/").text).hidden
        sign_in |= {"username": "admin", "password": (stack.install.data_dir / "admin-password").read_text()}
        for path, fields, lands_at in [(entry, {"consent": "yes"}, entry), ("/console/sign-in/", sign_in, "/console/")]:
            assert post(path, fields, "https://elsewhere.example").status_code == 403
            page = post(path, fields, public)
            assert (page.status_code, len(page.history)) == (200, 1)
            assert str(page.url).startswith(public + lands_at)
            assert "max-age" in page.headers["Strict-Transport-Security"]
        assert {cookie.secure for cookie in browser.cookies.jar} == {True}


def faults_are_logged_without_anyone_in_them(stack):
    with stack.browser() as browser, ModelServer() as model:
        link = f"/s/{raters.SLUG}/?PROLIFIC_PID={raters.ID_PREFIX}logged"
        stack.sql("alter table surveys_participant add constraint broken check (false) not valid")
        assert browser.post(link, data={"consent": "yes"}).status_code == 503
        stack.sql("alter table surveys_participant drop constraint broken")
        address = browser.post(link, data={"consent": "yes"}).headers["Location"]
        stack.sql("update surveys_participant set pages = '[]' where external_id <> ''")
        assert browser.get(address).status_code == 500
        with socket.create_connection(("127.0.0.1", stack.proxy.web_port)) as garbled:
            garbled.sendall(f"GET {link} NONSENSE\r\n\r\n".encode())
            assert b"400" in garbled.recv(100)

        model.respond = lambda request: error(401, f"Incorrect API key provided: {KEY}")
        options = ("--base-url", model.url, "--api-key-env", "BYSTANDER_MODEL_KEY", "--limit", 1, "--samples", 1)
        stack.install.run("run", raters.SLUG, "--model", "openai:x", *options)
        task = f"from runs.tasks import work_on_run; work_on_run.delay('{raters.ID_PREFIX}logged')"
        stack.install.run("shell", "-c", task)
        eventually(lambda: "has stopped" in stack.log("worker") and "ValueError: [hidden]" in stack.log("worker"))

    assert "Internal Server Error: /s/<slug:slug>/<int:number>/<slug:token>/" in stack.log("web")
    assert "IndexError: [hidden]" in stack.log("web")
    assert "Invalid request from [hidden]" in stack.log("web")
    return address.split("/")[-2]


def a_rater_outlasts_a_dead_web_server(stack, page):
    page.goto(f"{stack.proxy.url}/s/{raters.SLUG}/?PROLIFIC_PID={raters.ID_PREFIX}patient")
    page.locator("[name=consent]").first.check()
    go_on(page)
    page.get_by_label("gossip").check()
    page.get_by_label("4", exact=True).check()
    page.get_by_label("Why?").fill("Typed before the fault.")
    kill(stack.processes["web"])
    assert not stack.is_healthy("web")
    go_on(page)
    assert page.title() == "Please try again in a moment"

    stack.start("web")
    page.reload()

    assert "Step 2 of 3" in page.content()
    for _ in range(2):
        page.get_by_label("gossip").check()
        page.get_by_label("4", exact=True).check()
        page.get_by_label("Why?").fill("Typed after it.")
        go_on(page)
    sheet = {"reaction": "gossip", "wrong": "4", "note": "Typed before the fault."}
    assert raters.stored_sheets(stack.install).count(sheet) == 1


def a_backup_taken_under_load_can_be_restored(stack):
    with raters.Crowd(stack.proxy.url, 2, stack.proxy.trust) as crowd:
        crowd.wait_for_pages(6)
        before = raters.stored_sheets(stack.install)
        stack.install.run("backup", "--out", "backup.zip")
    stack.sql("create database restored")
    copy = Install(stack.folder)
    database = stack.install.env["DATABASE_URL"].removesuffix("bystander") + "restored"
    copy.env = stack.install.env | {"BYSTANDER_DATA_DIR": str(stack.folder / "restored"), "DATABASE_URL": database}

    assert "with 1 study" in copy.run("backup", "--restore", "backup.zip")

    restored = raters.stored_sheets(copy)
    assert (crowd.complaints, crowd.setbacks) == ([], {})
    assert [sheet for sheet in before if sheet not in restored] == []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the drill needs Linux")
@pytest.mark.parametrize("set_up", ["sqlite", "postgresql"])
def test_the_fault_drill_passes(set_up):
    if missing := [name for name in ("caddy", "redis-server") if not shutil.which(name)]:
        unavailable(f"{missing[0]} is not on the PATH")
    command = [sys.executable, ROOT / "benchmarks" / "fault_drill.py", "--raters", "4", "--only", set_up]

    result = subprocess.run(command, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "try-again page ×" in result.stdout
