"""Runs that come from an archive, or from an earlier version."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotation.archives import archive_study, read_archive, restore_study
from annotation.errors import BystanderError
from runs.actions import resume_run
from runs.models import Attempt, Run
from tests.runs.helpers import ONE_CALL, finish_runs

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_restored_run_makes_no_call_until_it_is_resumed_and_its_server_is_allowed(
    study, run, model_server, tmp_path, monkeypatch
):
    run(*ONE_CALL, wait=())
    archive_study(study, tmp_path / "office.zip", actor="test")
    Run.objects.all().delete()
    restored = restore_study(read_archive(tmp_path / "office.zip"), actor="test", slug="copy").runs.get()

    finish_runs()
    monkeypatch.setenv("BYSTANDER_MODEL_SERVERS", "none")
    with pytest.raises(BystanderError, match="does not allow the server"):
        resume_run(restored, actor="test")
    assert (restored.current_state(), model_server.requests) == ("paused", [])

    monkeypatch.setenv("BYSTANDER_MODEL_SERVERS", "loopback")
    resume_run(restored, actor="test")
    finish_runs()
    assert (restored.current_state(), len(model_server.requests)) == ("finished", 1)


@pytest.mark.slow
@pytest.mark.race
def test_a_run_from_before_ledgers_keeps_its_record_and_is_resumed(study, run, model_server):
    respondent = study.respondents.create(label="bot", kind="model", standing="included")
    old = MigrationExecutor(connection).migrate([("runs", "0001_initial")]).apps
    try:
        settings = {"provider": "openai", "name": "stand-in", "base_url": model_server.url, "api_key_env": ""}
        stored = old.get_model("runs", "Run").objects.create(
            respondent_id=respondent.pk, study_id=study.pk, settings=settings, has_own_label=True, concurrency=2
        )
        sample = stored.samples.create(item_id=study.items.get(position=0).pk, number=0, outcome="unparsed")
        details = {"model": "m-1", "usage": {"prompt_tokens": 9, "completion_tokens": 4}}
        sample.attempts.create(request={}, details=details, outcome="unparsed", seconds=1)
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())

    run("--limit", 1, "--samples", 2, "--label", "bot", "--price", "1000000,0")

    assert (len(model_server.requests), Run.objects.get().ledger.spent) == (1, 18)
    assert Attempt.objects.earliest("pk").reported_model == "m-1"
