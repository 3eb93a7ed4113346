"""On SQLite. `test_deployment` backs up PostgreSQL."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import httpx
import pytest
from django.db import connection

from annotation.errors import BystanderError
from bystander.install import backups
from surveys.privacy.erasure import withdraw
from tests.support import crowd as raters
from tests.support.install import Install
from tests.support.raters import Rater
from tests.support.studies import COMMENT, REACTION


@pytest.mark.slow
def test_a_backup_taken_while_raters_answer_becomes_an_install_where_they_carry_on(install, tmp_path):
    raters.open_study(install)
    install.up()
    (install.data_dir / "prices.yaml").write_text("openai:x: [1, 2]\n")
    under_way = httpx.post(f"{install.url}/s/{raters.SLUG}/", data={"consent": "yes"}).headers["Location"]
    with raters.Crowd(install.url, 4) as crowd:
        crowd.wait_for_pages(12)
        before = list(crowd.accepted)
        install.run("backup", "--out", "backup.zip")
    refused = install.attempt("backup", "--restore", "backup.zip")
    install.stop()

    (tmp_path / "elsewhere").mkdir()
    with Install(tmp_path / "elsewhere") as copy:
        assert "with 1 study" in copy.run("backup", "--restore", tmp_path / "backup.zip")
        copy.up()

        stored = [json.loads(answers) for [answers] in copy.sql("select answers from annotation_response")]
        assert [sheet for sheet in before if sheet not in stored] == []
        assert copy.sql("select sum(steps_done) from surveys_participant") == [
            (len(stored),)
        ]  # one moment, not several
        assert "Step 1 of 3" in httpx.get(copy.url + under_way).text
        assert copy.printed("Password") == install.printed("Password")
        for name in ("secret-key", "prices.yaml"):
            assert (copy.data_dir / name).read_text() == (install.data_dir / name).read_text()
    assert (crowd.complaints, crowd.setbacks) == ([], {})
    assert (refused.returncode, "is not empty" in refused.stderr) == (1, True)
    assert install.count("annotation_response") == len(crowd.accepted)


@pytest.fixture
def backup(transactional_db, make_study, tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("it reads the SQLite file")
    study = make_study(questions=[REACTION, COMMENT])
    Rater(study).finish({"comment": "These words are kept."})
    withdraw(Rater(study).finish({"comment": "These words are erased."}).participant)
    backups.write_backup(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_backup_is_private_and_holds_no_trace_of_what_was_erased(backup):
    database = zipfile.ZipFile(backup).read("database")

    assert backup.stat().st_mode & 0o777 == 0o600
    assert b"These words are kept." in database
    assert b"These words are erased." not in database


def test_a_backup_never_overwrites_the_install(backup, settings):
    with pytest.raises(BystanderError, match="a file of the install itself"):
        backups.write_backup(Path(connection.settings_dict["NAME"]))


def test_a_backup_that_does_not_fit_is_refused_with_the_cause(backup, tmp_path):
    whole, manifest = backup.read_bytes(), json.loads(zipfile.ZipFile(backup).read("manifest.json"))

    def refusal(content=b"", **changes):
        (other := tmp_path / "other.zip").write_bytes(content)
        if changes:
            with zipfile.ZipFile(other, "w") as file:
                file.writestr("manifest.json", json.dumps(manifest | changes))
        with pytest.raises(BystanderError) as refused:
            backups.unpack(other, tmp_path / "unpacked")
        return str(refused.value)

    assert "damaged" in refusal(whole[:-100])
    assert "damaged" in refusal(whole[:3000] + bytes(50) + whole[3050:])
    assert "use 'bystander restore'" in refusal(format="bystander-archive")
    assert "a backup of PostgreSQL, and this install uses SQLite" in refusal(engine="postgresql")
    assert "from a newer Bystander" in refusal(migrations=[["annotation", "9999_later"]])


@pytest.mark.slow
def test_a_backup_of_the_wrong_folder_fails_and_leaves_the_earlier_one(install):
    (earlier := install.folder / "backup.zip").write_text("Last night's backup.")

    result = install.attempt("backup", "--out", earlier)

    assert (result.returncode, "bystander.sqlite3 holds no install" in result.stderr) == (1, True)
    assert earlier.read_text() == "Last night's backup."


ON_A_FULL_DISK = """
mount -t tmpfs -o size=8m tmpfs "$BYSTANDER_DATA_DIR" || exit 77
"$0" study create support-replies
cat /dev/zero > "$BYSTANDER_DATA_DIR/filling"
"$0" study list
"$0" doctor
"$0" backup --out backup.zip
"""


@pytest.mark.slow
def test_a_backup_to_another_disk_works_while_the_data_disk_is_full_and_other_commands_say_so(install):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"], capture_output=True).returncode:
        pytest.skip("needs Linux's user namespaces, to mount a small disk")
    install.data_dir.mkdir()

    command = [*own_mounts, "sh", "-c", ON_A_FULL_DISK, *install.command]
    result = subprocess.run(command, cwd=install.folder, env=install.env, capture_output=True, text=True)

    if result.returncode == 77:
        pytest.skip("cannot mount a small disk")
    assert (result.returncode, "No space left" in result.stderr) == (0, True), result.stderr
    assert ("disk is full" in result.stderr, "disk is full" in result.stdout) == (True, True)
    assert "with 1 study" in install.run("backup", "--restore", "backup.zip")
