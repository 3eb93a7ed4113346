"""Adds a folder for this version of Bystander, which every later version must open whole.

    .venv/bin/python -m tests.bystander.upgrades.make

The folder holds a data folder, an archive of its study, and what the two must give back. All of it is invented: the
raters are scripted, the model is a stand-in, and the password and tokens open nothing else.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import django

FOLDER = Path(__file__).parent / version("bystander")
PASSWORD = "not-a-secret"
EXPORTS = {"ratings": {}, "baseline": {}, "participants": {"identifiers": True}}


def make(scratch):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection
    from django.test.utils import setup_test_environment

    from annotation.db.study_tables import study_tables
    from annotation.models import Role, Study
    from tests.runs.helpers import finish_runs
    from tests.support import studies
    from tests.support.model_server import ModelServer
    from tests.support.raters import Rater

    setup_test_environment()
    call_command("migrate", verbosity=0)
    file = studies.write_study(
        scratch,
        title="Invented answers, to test upgrades",
        questions=studies.EVERY_TYPE,
        checks=[studies.ATTENTION],
        demographics=[{"key": "age", "type": "choice", "text": "Your age?", "options": ["under 40", "40 or more"]}],
        recruitment={"source": "prolific"},
    )
    call_command("study", "create", str(file))
    call_command("study", "open", "office")
    study = Study.objects.get()
    User.objects.create_user("researcher", password=PASSWORD).memberships.create(study=study, role=Role.OWNER)

    for number, reaction in enumerate(["nothing", "gossip", "confront", "gossip"] * 2):
        answers = {"reaction": reaction, "wrong": str(1 + number % 5), "comment": f"Invented, née “{number}”."}
        Rater(study, f"invented-{number}").finish(answers)
    Rater(study, "invented-careless").finish({"attention": "always"})
    forgiven = Rater(study, "invented-forgiven").finish({"attention": "always"})
    call_command("review", "office", forgiven.respondent.label, "--include", "--reason", "A slip.")
    Rater(study, "invented-leaver").go_on(pages=2).withdraw()
    under_way = Rater(study, "invented-under-way").go_on(pages=2)
    with ModelServer() as model:
        call_command("run", "office", "--model", "openai:stand-in", "--base-url", model.url, "--samples", "1")
        finish_runs()

    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "data").mkdir(parents=True)
    expected = {
        "under_way": under_way.url,
        "rows": {table.name: table.rows(study.pk).count() for table in study_tables()},
        "exports": {table: studies.exported(study, table, **options) for table, options in EXPORTS.items()},
    }
    (FOLDER / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
    call_command("archive", "office", "--out", str(FOLDER / "archive.zip"))
    connection.cursor().execute("VACUUM INTO %s", [str(database := FOLDER / "data" / "bystander.sqlite3")])
    with closing(sqlite3.connect(database)) as copy:
        copy.executescript("PRAGMA page_size = 512; VACUUM")  # most tables are nearly empty


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for name in ("DATABASE_URL", "REDIS_URL", "BYSTANDER_PUBLIC_URL"):
            os.environ.pop(name, None)
        os.environ |= {"BYSTANDER_DATA_DIR": scratch, "DJANGO_SETTINGS_MODULE": "bystander.settings"}
        (Path(scratch) / "queue").mkdir()
        django.setup()
        make(Path(scratch))
