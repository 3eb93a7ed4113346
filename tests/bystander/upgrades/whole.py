"""What it means for an earlier version's study to have opened whole."""

import json

from django.test import Client

from analysis.report.building import study_report
from annotation.db.study_tables import study_tables
from annotation.models import Study
from tests.bystander.upgrades.make import EXPORTS, PASSWORD
from tests.support.raters import Rater
from tests.support.studies import CODE, exported


def assert_whole(folder):
    """A later version may add tables, columns and log entries, but nothing that was there may go or change."""
    expected, study = json.loads((folder / "expected.json").read_text(encoding="utf-8")), Study.objects.get()
    rows = {table.name: table.rows(study.pk).count() for table in study_tables()}
    assert {name: count for name, count in expected["rows"].items() if rows.get(name, 0) < count} == {}
    for table, options in EXPORTS.items():
        then, now = expected["exports"][table], exported(study, table, **options)
        now = [{column: row[column] for column in then[0]} for row in now]
        assert sorted(now, key=str) == sorted(then, key=str), table

    rater = Rater(study, PROLIFIC_PID=study.participants.get(outcome="").external_id)
    assert Client().get(expected["under_way"], follow=True).request["PATH_INFO"] == rater.url
    assert CODE in rater.finish().page.html
    assert rater.respondent.responses.count() == 3
    assert "openai:stand-in" in study_report(study).html()


def assert_console_opens():
    client = Client()
    assert client.login(username="researcher", password=PASSWORD)
    for tab in ("", "participants/", "runs/", "log/"):
        assert client.get(f"/console/studies/office/{tab}").status_code == 200, tab
