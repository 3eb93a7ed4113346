import importlib

import pytest
from django.apps import apps
from django.core.management import call_command
from django.urls import reverse

from analysis.report.caching import CachedStudyReport
from analysis.report.choices import Choices
from annotation.archives import archive_study, read_archive, restore_study
from annotation.errors import BystanderError
from annotation.imports.importing import import_ratings
from annotation.imports.undoing import find_import, undo_import
from annotation.models import AuditEntry, ImportRecord, Respondent, Response, Study
from annotation.respondents.standings import set_standing
from surveys.privacy.erasure import erase
from tests.support.api import api_of
from tests.support.console import client_of, finish_jobs, member
from tests.support.raters import Rater
from tests.support.studies import exported, write_ratings
from tests.support.tables import stored

FIRST = ("ann,human,1m,wrong,1", "bob,human,1m,wrong,2", "bot,model,1m,wrong,3")
SECOND = ("ann,human,1m,wrong,1", "ann,human,2m,wrong,4", "cat,human,2m,wrong,5")


@pytest.fixture
def twice(study, tmp_path):
    """The second import repeats one response of the first, and adds to its rater."""
    for rows in (FIRST, SECOND):
        import_ratings(study, write_ratings(tmp_path, *rows), actor="jo")
    return study


def undo(study, number):
    return undo_import(find_import(study, number), actor="al")


def pairs(study):
    return sorted(row[:2] for row in stored(study))


@pytest.mark.parametrize(
    ("number", "left"),
    [(1, [("ann", "2m"), ("cat", "2m")]), (2, [("ann", "1m"), ("bob", "1m"), ("bot", "1m")])],
)
def test_an_undo_takes_away_only_what_that_import_added(twice, number, left):
    undo(twice, number)

    assert pairs(twice) == left
    assert set(Respondent.objects.values_list("label", flat=True)) == {label for label, _ in left}
    assert (Study._base_manager.count(), Response.objects.count()) == (1, len(left))


def test_undoing_every_import_leaves_live_raters_and_their_places_as_they_were(study, tmp_path):
    Rater(study).finish()
    before = exported(study, "baseline"), list(study.quotas.values())
    for rows in (FIRST, SECOND):
        import_ratings(study, write_ratings(tmp_path, *rows), actor="")

    undo(study, 1), undo(study, 2)

    assert (exported(study, "baseline"), list(study.quotas.values())) == before
    assert import_ratings(study, write_ratings(tmp_path, *FIRST), actor="") == (3, 0)
    assert [record.number for record in study.imports.filter(undone_at=None)] == [3]


def test_the_command_lists_imports_and_undoes_one_only_when_confirmed(twice, capsys):
    with pytest.raises(BystanderError, match=r"add --yes\. It deletes 3 responses, and 1 rater and 1 model"):
        call_command("imports", "office", "--undo", "1")
    assert len(stored()) == 5

    call_command("imports", "office", "--undo", "1", "--yes")
    call_command("imports", "office")

    newest, oldest = capsys.readouterr().out.splitlines()[-2:]
    assert newest.endswith("jo\tratings.csv\t2 responses")
    assert oldest.endswith("by command line")
    assert twice.audit_entries.get(action="undid an import").detail.startswith("import 1 (ratings.csv): 3 responses")
    for number, message in (("1", "already undone"), ("3", "has no import 3")):
        with pytest.raises(BystanderError, match=message):
            call_command("imports", "office", "--undo", number, "--yes")


def test_an_owner_undoes_an_import_in_the_console_after_a_page_that_says_what_goes(twice):
    owner, reviewer = (client_of(member(twice, role)) for role in ("owner", "reviewer"))
    url = reverse("import-undo", args=["office", 2])

    assert url in owner.get(reverse("data", args=["office"])).text
    assert url not in reviewer.get(reverse("data", args=["office"])).text
    assert reviewer.post(url).status_code == 403
    assert "This deletes 2 responses, and 1 rater" in owner.get(url).text
    assert len(stored()) == 5
    job = owner.post(url)["Location"]
    finish_jobs()

    assert "Undid import 2" in owner.get(job).text
    assert "already undone, by owner-of-office" in owner.post(url, follow=True).text
    assert len(stored()) == 3


def test_the_api_lists_imports_for_viewers_and_lets_an_owner_undo_one(twice):
    owner, viewer = (api_of(member(twice, role)) for role in ("owner", "viewer"))
    url = "/api/v1/studies/office/imports/"

    assert [(one["number"], one["added"]) for one in viewer.get(url).json()["results"]] == [(2, 2), (1, 3)]
    assert (viewer.delete(url + "2/").status_code, owner.delete(url + "3/").status_code) == (403, 404)
    assert owner.delete(url + "2/").status_code == 202
    finish_jobs()

    assert (viewer.get(url + "2/").json()["undone_by"], len(stored())) == ("owner-of-office", 3)
    assert owner.delete(url + "2/").status_code == 409


def test_a_report_that_holds_the_undone_answers_is_not_shown_again(study, tmp_path):
    import_ratings(study, write_ratings(tmp_path, *FIRST), actor="")
    import_ratings(study, write_ratings(tmp_path, "ann,human,2m,wrong,4"), actor="")
    CachedStudyReport(study, Choices()).find_or_start()
    finish_jobs()
    assert CachedStudyReport(study, Choices()).find_or_start().is_current

    undo(study, 2)

    assert CachedStudyReport(study, Choices()).find_or_start().shown is None


def test_an_import_can_be_undone_after_an_archive_and_a_restore(twice, tmp_path):
    archive_study(twice, tmp_path / "a.zip", actor="")
    copy = restore_study(read_archive(tmp_path / "a.zip"), actor="", slug="copy")

    undo(copy, 1)

    assert (pairs(copy), len(stored(twice))) == ([("ann", "2m"), ("cat", "2m")], 5)


def test_nothing_of_a_rater_outlasts_the_undo_though_the_file_and_a_review_name_them(study, tmp_path):
    path = write_ratings(tmp_path, "marker,human,1m,wrong,1").rename(tmp_path / "Marker_day1.csv")
    import_ratings(study, path, actor="")
    set_standing(study.respondents.get(), "excluded", {"review": "marker wrote nonsense"}, actor="", is_review=True)

    undo(study, 1)

    kept = [list(model.objects.values()) for model in (ImportRecord, AuditEntry, Respondent)]
    assert "marker" not in str(kept).casefold()
    assert study.imports.get().file_name == "…_day1.csv"


def as_the_first_release_left_it():
    Response.objects.update(added_by=None)
    ImportRecord.objects.all().delete()
    importlib.import_module("annotation.migrations.0011_earlier_imports").record_earlier_imports(apps, None)


def test_imports_from_before_there_were_records_get_theirs_from_the_log(twice):
    as_the_first_release_left_it()

    undo(twice, 1)

    assert pairs(twice) == [("ann", "2m"), ("cat", "2m")]
    assert list(twice.imports.order_by("number").values_list("file_name", "actor", "added")) == [
        ("ratings.csv", "jo", 3),
        ("ratings.csv", "jo", 2),
    ]


def test_an_early_import_whose_responses_cannot_be_told_apart_is_listed_and_not_undone(twice):
    erase(twice.respondents.get(label="bob"), actor="")
    as_the_first_release_left_it()

    with pytest.raises(BystanderError, match="cannot be told from those of others"):
        undo(twice, 2)
    assert (twice.imports.count(), len(stored())) == (2, 4)
