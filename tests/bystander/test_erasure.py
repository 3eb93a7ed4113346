"""Erased means gone: from every table, staged study, temporary file and later backup."""

import io
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.bystander.stalling import kill, stalled
from tests.support.install import eventually
from tests.support.raters import Page
from tests.support.studies import COMMENT, WRONG, write_ratings, write_study

MARKER = "zq7marker"
IMPORTED = f"{MARKER}@example.org"


def holds_marker(content):
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as file:
            return any(holds_marker(file.read(name)) for name in file.namelist())
    return MARKER.encode() in content.lower()


def files_with_marker(*folders):
    found = []
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with suppress(FileNotFoundError):  # the worker's messages come and go
            if holds_marker(path.read_bytes()):
                found.append(path)
    return found


def take_part(install, platform_id, comment):
    with httpx.Client(follow_redirects=True) as browser:
        reply = browser.get(f"{install.url}/s/office/", params={"PROLIFIC_PID": platform_id})
        while (page := Page(reply)).has_form:
            reply = browser.post(reply.url, data=page.filled({"comment": comment}))
    return reply


@pytest.fixture
def office(install):
    for name in ("tmp", "backups"):
        (install.folder / name).mkdir()
    install.env["TMPDIR"] = str(install.folder / "tmp")
    install.run("study", "create", write_study(install.folder, questions=[WRONG, COMMENT]))
    install.run("study", "open", "office")
    return install


@pytest.mark.slow
def test_after_killed_work_and_an_erasure_no_trace_of_a_person_is_in_the_data_folder_or_the_next_backup(office):
    office.up()
    token = re.search(r"\S{30,}", office.run("token", "create", "admin", "--name", "test"))[0]
    api = httpx.Client(base_url=f"{office.url}/api/v1/studies/office/", headers={"Authorization": f"Bearer {token}"})
    take_part(office, f"id-{MARKER}", f"I typed {MARKER}")
    take_part(office, "someone-else", "These words stay.")
    [[rater]] = office.sql(f"select label from annotation_respondent where id = {participant_number(office)}")
    ratings = [f"{IMPORTED},human,1m,comment,Imported {MARKER}", "kept,human,1m,wrong,1"]
    office.run("import", "office", write_ratings(office.folder, *ratings))
    office.run("review", "office", rater, IMPORTED, "kept", "--include", "--reason", f"One wrote 'I typed {MARKER}'")
    office.run("archive", "office", "--out", "archive.zip")
    second_wave = write_ratings(office.folder, f"{IMPORTED},human,2m,comment,More {MARKER}")
    with (office.folder / "archive.zip").open("rb") as archive:  # it fails on the slug, and keeps its upload
        job = api.post(f"{office.url}/api/v1/restores/", files={"file": archive}).raise_for_status().json()
    eventually(lambda: api.get(job["url"]).json()["state"] == "failed")
    kill(
        stalled(office, "import", "office", second_wave),
        stalled(office, "restore", "archive.zip", "--slug", "copy"),
        stalled(office, "backup", "--out", office.data_dir / "backup.zip"),
        stalled(office, "backup", "--out", "backups/backup.zip"),
        stalled(office, "export", "office", "ratings", "--out", "ratings.xlsx"),
    )
    places = [office.data_dir, office.folder / "tmp", office.folder / "backups"]
    assert [any(place.iterdir()) for place in places] == [True] * 3
    assert files_with_marker(office.folder / "backups")
    assert "left the rows of 2 imports or restores and" in " ".join(office.run("doctor", "leftovers").split())

    for [number] in office.sql(
        f"select id from annotation_respondent where study_id = 1 and label in {rater, IMPORTED}"
    ):
        api.delete(f"participants/{number}/").raise_for_status()

    eventually(lambda: "No interrupted work" in office.run("doctor", "leftovers"))
    assert files_with_marker(*places) == []
    assert "Responses added: 0" in office.run("import", "office", second_wave)
    assert not Page(take_part(office, f"ID-{MARKER}", "Again")).has_form
    office.run("restore", "archive.zip", "--slug", "copy")
    office.run("backup", "--out", "backups/backup.zip")
    assert files_with_marker(*places) == []
    assert b"These words stay." in zipfile.ZipFile(office.folder / "backups" / "backup.zip").read("database")
    assert office.sql("select study_id = 1, count(*) from annotation_respondent group by study_id") == [(1, 2), (0, 2)]


def participant_number(install):
    return install.sql(f"select respondent_id from surveys_participant where external_id like '%{MARKER}'")[0][0]


@pytest.mark.slow
def test_the_next_command_removes_what_was_killed_and_spares_what_is_only_slow(office):
    slow = stalled(office, "import", "office", write_ratings(office.folder, "slow,human,1m,wrong,1"))
    kill(stalled(office, "import", "office", write_ratings(office.folder, "killed,human,1m,wrong,1")))

    office.run("study", "list")

    assert office.sql("select label from annotation_respondent") == [("slow",)]
    kill(slow)
    office.run("study", "list")
    assert (office.count("annotation_study"), office.count("annotation_response")) == (1, 0)
    assert not list(Path(office.data_dir).glob(".bystander-scratch-*"))
