"""Each fault by itself. `test_up` and `test_deployment` see a sound install pass."""

import os
import shutil
from contextlib import suppress
from io import StringIO
from types import SimpleNamespace

import httpx
import pytest
from django.core.management import call_command

from annotation.errors import BystanderError
from annotation.links import origin_file, remember_origin
from bystander.install import doctor
from runs.providers import model_settings
from runs.setup.starting import prepare_run
from tests.support.services import free_port


def examined(*parts):
    with suppress(BystanderError):
        call_command("doctor", *parts, stdout=(out := StringIO()))
    return " ".join(out.getvalue().split())


def test_a_fault_fails_the_command_and_a_warning_does_not(db, monkeypatch):
    monkeypatch.setattr(doctor, "count_due_migrations", lambda: 2)

    call_command("doctor", "database", "broker", stdout=(out := StringIO()))
    with pytest.raises(BystanderError, match="1 fault to fix"):
        call_command("doctor", "database", "worker", stdout=out)

    assert "with 2 migrations to apply" in out.getvalue()
    assert "Fix: Start 'bystander up', or 'bystander worker'" in out.getvalue()


@pytest.mark.parametrize(("started_seconds_ago", "verdict"), [(0, "ok"), (3_600, "FAULT")])
def test_it_waits_for_a_worker_only_while_the_server_is_starting(
    settings, tmp_path, monkeypatch, started_seconds_ago, verdict
):
    settings.DATA_DIR = tmp_path
    remember_origin("http://127.0.0.1:8000")
    started_at = origin_file().stat().st_mtime - started_seconds_ago
    os.utime(origin_file(), (started_at, started_at))
    monkeypatch.setattr(doctor, "is_worker_alive", iter([False, True]).__next__)

    assert examined("worker").startswith(f"{verdict} worker")


@pytest.mark.slow
def test_with_every_service_down_it_names_each_and_shows_no_password(install):
    install.env |= {
        "DATABASE_URL": f"postgresql://me:hunter2hunter2@127.0.0.1:{free_port()}/x",
        "REDIS_URL": f"redis://:hunter2hunter2@127.0.0.1:{free_port()}/0",
        "BYSTANDER_PUBLIC_URL": f"https://localhost:{free_port()}",
    }

    result = install.attempt("doctor")

    faults = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("FAULT")]
    assert faults == ["database", "broker", "worker", "address"]
    assert result.stdout.count("Fix: ") >= 4
    assert (result.returncode, result.stderr) == (1, "Error: 4 faults to fix.\n")
    assert "hunter2" not in result.stdout


@pytest.mark.parametrize(
    ("status", "text", "fix"),
    [
        (200, "ok\n", "set the header X-Forwarded-Proto"),
        (400, "", "pass on the Host header"),
        (502, "", "Check that the web server runs"),
        (200, "Welcome to nginx!", "send every path to Bystander"),
    ],
)
def test_a_proxy_that_is_set_up_wrongly_gets_its_own_fix(settings, monkeypatch, status, text, fix):
    settings.PUBLIC_URL = "https://study.example.org"
    monkeypatch.setattr(httpx, "get", lambda url, timeout: httpx.Response(status, text=text))

    assert examined("address").startswith("FAULT address")
    assert fix in examined("address")


@pytest.mark.parametrize(("megabytes", "verdict"), [(50, "FAULT"), (500, "warning"), (5_000, "ok")])
def test_free_space_is_judged(monkeypatch, megabytes, verdict):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=megabytes * doctor.MEGABYTE))

    assert examined("disk").startswith(f"{verdict} disk")


def test_keys_are_named_and_never_shown(study, monkeypatch, settings):
    prepare_run(study, model_settings("anthropic:x"), label="Waiting", limit=1)
    monkeypatch.setenv("OPENAI_API_KEY", "sound-secret")
    monkeypatch.setenv("GEMINI_API_KEY", '"quoted-secret"')
    settings.PROLIFIC_API_TOKEN, settings.PROLIFIC_API_URL = "token-secret", "http://api.example"

    report = examined("providers")

    assert "Keys that are set: OPENAI_API_KEY." in report
    assert "GEMINI_API_KEY holds a character that no key has" in report
    assert "The unfinished run 'Waiting' of office needs ANTHROPIC_API_KEY" in report
    assert "PROLIFIC_API_URL must start with https://" in report
    assert "secret" not in report
