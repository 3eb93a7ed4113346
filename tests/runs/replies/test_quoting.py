import csv
from io import StringIO

import pytest
from django.core.management import call_command

from annotation.exports.tables import write_export
from annotation.imports.importing import store_ratings
from tests.analysis.judges.labelled import (
    TONE,
    rated,
)
from tests.analysis.simulated import text_of
from tests.support.model_server import completion
from tests.support.studies import plain_items


@pytest.mark.django_db(transaction=True)
def test_a_runs_own_reply_reaches_the_page_the_file_and_the_export(make_study, model_server, tmp_path):
    study = make_study(items=plain_items(12), questions=[TONE])
    store_ratings(study, rated("ann", ["rude"] + ["polite"] * 11))
    study.respondents.update(standing="included")
    reply = '<b>Surely</b> {"tone": "polite"}'
    model_server.script = [completion(reply)] * 12
    model = ("--model", "openai:stub", "--base-url", model_server.url, "--label", "bot", "--samples", "1", "--wait")
    call_command("run", "office", *model, stdout=StringIO(), stderr=StringIO())

    call_command("report", "office", "--out", str(tmp_path / "out"), stdout=StringIO())
    write_export(study, "mistakes", tmp_path / "export.csv", actor="test")

    page = (tmp_path / "out" / "report.html").read_text()
    assert f"i0 Thing 0. rude (one rater) polite {reply}" in text_of(page, "mistakes")
    assert "<b>Surely" not in page
    for path in (tmp_path / "out" / "mistakes.csv", tmp_path / "export.csv"):
        [row] = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
        assert (row["item"], row["answer"], row["reply"]) == ("i0", "polite", reply)
