"""Real Celery workers, killed and restarted, on the embedded broker and on Redis with PostgreSQL."""

import random
import re
from collections import Counter
from threading import Event, Lock

import httpx
import psycopg
import pytest

from tests.runs.helpers import worker
from tests.support.install import eventually
from tests.support.model_server import HANG_UP, Answer, completion, error, first_options
from tests.support.raters import Page
from tests.support.studies import CODE, plain_items, write_study

pytestmark = pytest.mark.slow

FAULTS = [error(429), error(500), HANG_UP, Answer('{"choices": [{"mess'), completion('{"reaction": "gos')]


def item_in(request):
    return re.search(r"Thing (\d+)\.", request["messages"][0]["content"])[1]


def test_a_run_waits_for_a_worker_and_survives_a_flaky_server_and_kill_9(install, model_server):
    killed, lock, tries, answered = Event(), Lock(), Counter(), Counter()

    def flaky(request):
        with lock:
            tries[item := item_in(request)] += 1
            luck = random.Random(f"{item}/{tries[item]}")
            if luck.random() < 0.3:
                return luck.choice(FAULTS)
            answered[item] += 1
            is_midway = answered.total() > 100
        if is_midway:
            killed.wait()
        return first_options(request)

    model_server.respond = flaky
    install.run("study", "create", write_study(install.folder, items=plain_items(200)))
    command = (
        "run",
        "office",
        "--model",
        "openai:x",
        "--base-url",
        model_server.url,
        "--samples",
        1,
        "--concurrency",
        16,
    )
    assert "no worker is alive" in install.run(*command)

    with worker(install):
        eventually(lambda: answered.total() > 108)
    stored = {
        key
        for [key] in install.sql(
            "select key from annotation_item join annotation_response r on r.item_id = annotation_item.id"
        )
    }
    in_flight = {item for item in answered if f"i{item}" not in stored}
    killed.set()
    with worker(install):  # no command is given: the dead worker's claims return by themselves
        eventually(lambda: not install.count("runs_sample where outcome = ''"))

    assert install.count("annotation_response") >= 196
    assert install.sql("select count(distinct item_id) - count(*) from annotation_response") == [(0,)]
    assert 0 < len(in_flight) <= 16
    assert {item for item, count in answered.items() if count > 1} <= in_flight
    assert max(answered.values()) == 2
    assert 0.2 < 1 - answered.total() / tries.total() < 0.4


def test_two_workers_on_redis_and_postgresql_make_one_call_per_sample_across_a_restart(
    install, model_server, postgres, redis_server
):
    install.env |= {"DATABASE_URL": (database := postgres.new_database()), "REDIS_URL": redis_server.url}
    allowed = [0]

    def held_back(request):
        number = next(n for n, seen in enumerate(model_server.requests) if seen is request)
        eventually(lambda: number < allowed[0])
        return first_options(request)

    def one(query):
        with psycopg.connect(database) as connection:
            return connection.execute(query).fetchone()[0]

    model_server.respond = held_back
    install.run("study", "create", write_study(install.folder, items=plain_items(120)))
    options = ("--model", "openai:x", "--base-url", model_server.url, "--samples", 1, "--concurrency", 8)
    with worker(install), worker(install):
        install.run("run", "office", *options)
        eventually(lambda: len(one("select shifts from runs_ledger")) == 2)
        allowed[0] = 40
        eventually(lambda: one("select count(distinct claimed_by) from runs_sample where claimed_by != ''") == 2)
        eventually(lambda: one("select count(*) from annotation_response") == 40)
        redis_server.stop()
        allowed[0] = 60
        eventually(lambda: one("select count(*) from annotation_response") == 60)
        redis_server.start()
        allowed[0] = 1_000
        eventually(lambda: one("select count(*) from annotation_response") == 120)
        assert sorted(map(item_in, model_server.requests)) == sorted(map(str, range(120)))
        assert one("select count(*) from runs_attempt") == 120

        install.run("run", "office", *options, "--label", "after", "--limit", 1)  # the workers hear the new Redis
        eventually(lambda: one("select count(*) from annotation_response") == 121)


def test_with_redis_down_a_start_says_so_raters_go_on_and_the_run_starts_later(install, model_server, redis_server):
    install.env["REDIS_URL"] = redis_server.url
    install.run("study", "create", write_study(install.folder, items_per_rater=1))
    install.run("study", "open", "office")
    install.up()
    redis_server.stop()

    refused = install.attempt("run", "office", "--model", "openai:x", "--base-url", model_server.url, "--limit", 1)

    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert "The queue is unreachable" in refused.stderr
    with httpx.Client(follow_redirects=True) as rater:
        page = rater.post(f"{install.url}/s/office/", data={"consent": "yes"})
        page = rater.post(page.url, data=Page(page).filled())
    assert CODE in page.text
    assert model_server.requests == []

    redis_server.start()
    eventually(lambda: install.count("runs_sample where outcome = 'answered'") == 5)
    assert len(model_server.requests) == 5
