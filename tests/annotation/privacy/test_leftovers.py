import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from annotation.errors import BystanderError
from annotation.jobs import running
from annotation.jobs.running import Result, job_kind, start_job
from annotation.models import Job, Role, Study
from annotation.privacy import leftovers
from annotation.privacy.leftovers import clear_leftovers, describe_leftovers, flush_database_log
from annotation.privacy.server_copies import discard_copies
from annotation.privacy.temporary_folders import scratch_folder
from annotation.studies.staging import purge, revealing, stage


@pytest.fixture
def data_dir(settings, tmp_path, db):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return settings.DATA_DIR


def test_a_scratch_folder_in_use_is_spared_and_goes_with_its_block(data_dir, tmp_path):
    with scratch_folder(tmp_path) as outside, scratch_folder(data_dir) as inside:
        clear_leftovers()

        assert (outside.is_dir(), inside.is_dir(), describe_leftovers()) == (True, True, [])
    assert (outside.exists(), list(data_dir.iterdir())) == (False, [])


def test_the_first_releases_temporary_folders_are_removed_and_a_users_own_are_not(data_dir):
    folders = [("backup-k2_x9q0z", 0o700, "database"), ("restore-abcd1234", 0o700, "bystander.sqlite3")]
    own = [("backup-20261225", 0o755, "database"), ("backup-20261226", 0o700, "backup.zip")]
    for name, mode, file in folders + own:
        (data_dir / name).mkdir()
        (data_dir / name).chmod(mode)
        (data_dir / name / file).touch()
    assert describe_leftovers() == ["2 temporary folders"]

    clear_leftovers()

    assert sorted(path.name for path in data_dir.iterdir()) == [name for name, *_ in own]


def test_a_stage_from_a_backup_or_an_earlier_release_is_removed_at_once(data_dir, study):
    left = Study.objects.create(slug="_stage_0123456789abcdef", spec_json=study.spec_json)
    left.respondents.create(label="jo").responses.create(item=study.items.first(), answers={})

    clear_leftovers()

    assert list(Study._base_manager.all()) == [study]
    assert not study.items.first().responses.exists()


def test_a_stage_that_was_cleared_away_meanwhile_is_never_shown(data_dir, study):
    with stage(study.spec_json) as hidden:
        purge(hidden)

        with pytest.raises(BystanderError, match="Nothing was added"), revealing(hidden):
            pass


@job_kind("Listing", role=Role.VIEWER)
def list_people(work):
    (work.folder / "people.txt").write_text(" ".join(work.study.respondents.values_list("label", flat=True)))
    if work.study.respondents.filter(label="jo").delete()[0]:  # an erasure, just after the job has read
        discard_copies(work.study)
    return Result("Listed.", file="people.txt")


def test_a_copy_that_was_being_made_during_an_erasure_is_made_again(data_dir, study):
    for label in ("jo", "kim"):
        study.respondents.create(label=label)
    job = start_job(list_people, study=study)

    running.work_on(job.pk)

    assert Job.objects.get().file.read_text() == "kim"


@pytest.mark.django_db(transaction=True)
def test_sqlites_log_is_emptied_later_when_a_long_read_prevents_it_now(data_dir, study, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite keeps its log in the data folder")
    monkeypatch.setattr(leftovers, "FLUSH_WAIT_MILLISECONDS", 1)
    database = Path(connection.settings_dict["NAME"])
    log = database.with_name(f"{database.name}-wal")
    with closing(sqlite3.connect(database)) as reader:
        reader.execute("BEGIN").execute("select * from annotation_item").fetchall()
        study.respondents.create(label="soon-gone").delete()
        flush_database_log()
        assert (b"soon-gone" in log.read_bytes(), describe_leftovers()) == (True, ["erased rows in SQLite's log"])

    clear_leftovers()

    assert (b"soon-gone" in log.read_bytes() + database.read_bytes(), describe_leftovers()) == (False, [])
