"""The real thing: gunicorn and a Celery worker on the embedded broker."""

import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from random import Random
from threading import Event
from urllib.request import urlopen

import pytest

from bystander import demo
from bystander.first_admin import first_admin_password
from runs import providers
from tests.support.install import SHARED, eventually
from tests.support.model_server import first_options
from tests.support.studies import CODE, write_study

TABLES = (
    "annotation_study",
    "annotation_item",
    "annotation_respondent",
    "annotation_response",
    "runs_sample",
    "auth_user",
)


def test_the_demo_carries_on_with_no_network_and_a_second_start_adds_nothing(install):
    install.env |= {"HF_HOME": str(install.folder / "no-models"), "HF_HUB_OFFLINE": "1"}

    install.up("--demo")
    eventually(lambda: "Could not load HuggingFaceTB/SmolLM2-135M-Instruct" in install.log)

    assert urlopen(f"{install.url}/healthz").status == 200
    assert b"Content warning" in urlopen(install.printed("Rater link")).read()
    assert install.sql("select slug, state, is_simulation from annotation_study order by id") == [
        ("normreact", "open", 0),
        ("normreact-simulation", "closed", 1),
    ]
    assert install.sql("select distinct study_id from annotation_respondent") == [(2,)]
    install.run("report", "normreact-simulation", "--out", "report")
    report = (install.folder / "report" / "report.html").read_text()
    assert report.partition("<h2>")[2].startswith("Doing nothing and confronting, by social distance")
    assert "These are not the NormReact paper" in report

    password, counts = install.printed("Password"), [install.count(table) for table in TABLES]
    assert install.stop() == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(install.server.pid, 0)
    install.up("--demo")

    assert [install.count(table) for table in TABLES] == counts
    assert install.printed("Password") == password


def test_without_the_local_extra_the_demo_says_so(study, monkeypatch):
    monkeypatch.setattr(providers, "find_spec", lambda name: None)

    assert demo.demo_run(study).startswith("skipped. Local models need the 'local' extra")
    assert not study.runs.exists()


def test_each_install_makes_its_own_password_and_forgets_it_once_changed(db, django_user_model, settings):
    first = first_admin_password()
    django_user_model.objects.all().delete()
    second = first_admin_password()
    admin = django_user_model.objects.get()

    assert first != second
    assert admin.check_password(second)
    assert (settings.DATA_DIR / "admin-password").stat().st_mode & 0o777 == 0o600
    admin.set_password("another one")
    admin.save()
    assert first_admin_password() is None
    assert not (settings.DATA_DIR / "admin-password").exists()


def test_behind_an_https_proxy_the_public_origin_is_accepted_and_a_foreign_one_is_not(install):
    install.env["BYSTANDER_PUBLIC_URL"] = public = "https://study.example.org"
    install.run("study", "create", write_study(install.folder))
    install.run("study", "open", "office")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    install.up("--port", str(port))

    def consent_from(origin):
        headers = {"Host": "study.example.org", "X-Forwarded-Proto": "https", "Origin": origin}
        with closing(HTTPConnection("127.0.0.1", port)) as proxy:
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            proxy.request("POST", "/s/office/", "consent=yes", headers | form)
            return proxy.getresponse()

    assert install.printed("Rater link") == f"{public}/s/office/"
    assert "Secure" in consent_from(public).getheader("Set-Cookie")
    assert consent_from("https://elsewhere.example").status == 403


def test_a_run_survives_a_killed_worker_and_repeats_only_the_calls_in_flight(install, model_server):
    killed = Event()

    def hang_after_ten(request):
        if len(model_server.requests) > 10:
            killed.wait()
        return first_options(request)

    model_server.respond = hang_after_ten
    install.run("study", "create", write_study(install.folder))
    install.up()
    install.run("run", "office", "--model", "openai:x", "--base-url", model_server.url, "--concurrency", 1)
    eventually(lambda: len(model_server.requests) == 11)

    install.kill()
    killed.set()
    install.up()

    eventually(lambda: install.count("annotation_response") == 60)
    assert len(model_server.requests) == 61


def test_fifty_raters_get_through_normreact_ten_at_a_time(install):
    client = SHARED / "bench" / "raters.py"
    if not client.is_file():
        pytest.skip("the load generator is not part of this repository, and ../shared/bench is absent")
    (install.folder / "load.yaml").write_text(f"extends: normreact\nslug: load\ncompletion: {{code: {CODE}}}\n")
    install.run("study", "create", "load.yaml")
    install.run("study", "open", "load")
    install.up()
    link = install.printed("Rater link") + "?PROLIFIC_PID={pid}&STUDY_ID=s&SESSION_ID={pid}"

    command = [sys.executable, "-B", client, link, "--code", CODE, "--raters", "50", "--concurrency", "10"]
    outcome = json.loads(subprocess.run(command, capture_output=True).stdout)

    assert (outcome["finished"], outcome["errors"]) == (50, [])
    assert install.count("annotation_response") == 150

    raters = runpy.run_path(str(client))
    for number in range(5):
        entry = link.replace("{pid}", f"twice{number}") if number % 2 else install.printed("Rater link")
        rater = raters["run_rater"](entry, CODE, Random(number), double_submit=True)
        assert (rater.finished, rater.error) == (True, None)
    assert (install.count("surveys_participant"), install.count("annotation_response")) == (55, 165)


def test_ctrl_c_stops_a_run_in_the_worker_and_stopping_up_waits_for_its_calls(install, model_server):
    may_answer = Event()
    model_server.respond = lambda request: may_answer.wait() and first_options(request)
    install.run("study", "create", write_study(install.folder))
    install.up()
    assert install.url in install.run("study", "open", "office")
    eventually(lambda: any(install.data_dir.glob("cache/*.djcache")))  # a live worker, so that --wait only watches
    arguments = ["run", "office", "--model", "openai:x", "--base-url", model_server.url, "--wait"]
    waiting = subprocess.Popen(
        install.command + arguments,
        env=install.env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background jobs ignore it
    )
    eventually(lambda: len(model_server.requests) == 8)

    waiting.send_signal(signal.SIGINT)
    eventually(lambda: install.count("runs_run where stop_reason like '%interrupted%'"))
    install.server.terminate()
    eventually(lambda: "Waiting for 8 model calls" in install.log)
    may_answer.set()

    assert (waiting.wait(60), install.server.wait(60)) == (1, 0)
    assert len(model_server.requests) == install.count("annotation_response") == 8
