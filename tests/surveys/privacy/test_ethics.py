from datetime import date, timedelta
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core import serializers
from django.core.management import call_command
from django.utils import timezone

from annotation.archives import archive_study
from annotation.errors import BystanderError
from annotation.exports.jobs import archive_job, export_job
from annotation.imports.jobs import preview_job
from annotation.jobs.running import start_job
from annotation.models import Respondent, Response
from annotation.studies.amendments import amendment_of_settings
from surveys.allocation.coverage import often_skipped
from surveys.models import Participant
from surveys.privacy.erasure import erase, mark_returned
from surveys.review.decisions import review
from tests.support.console import finish_jobs
from tests.support.raters import Rater, places
from tests.support.studies import ATTENTION, CODE, COMMENT, EVERY_TYPE, HOSTILE, WRONG, exported, plain_items

CONTACTS = [{"name": "Ethics office", "role": "complaints", "email": "ethics@example.org"}]
ABOUT = [COMMENT | {"key": "about"}]
PRIVATE = {"comment": "PRIVATE-COMMENT", "about": "PRIVATE-ABOUT", "attention": "PRIVATE-CHECK"}


def whole_database():
    return "".join(serializers.serialize("json", model._base_manager.all()) for model in apps.get_models())


@pytest.fixture
def personal(make_study):
    check = ATTENTION | {"options": ["never", "PRIVATE-CHECK"]}
    return make_study(questions=[WRONG, COMMENT], demographics=ABOUT, checks=[check], debrief="It was about norms.")


def test_consent_is_stored_in_the_words_that_were_shown_with_its_time(make_study):
    study = make_study(consent={"text": "First wording.", "content_warning": "Rudeness."}, contacts=CONTACTS)
    early, hesitant = Rater(study).go_on(), Rater(study)
    amendment_of_settings(study, consent={"text": "Second wording."}).apply(actor="admin")

    assert "has changed since you opened it" in hesitant.go_on().page.html
    hesitant.go_on()

    first, second = early.participant, hesitant.participant
    assert all(
        text in first.consent_wording for text in ("First wording.", "Rudeness.", "ethics@example.org", "I agree")
    )
    assert second.consent_wording.startswith("Second wording.")
    assert first.consented_at < second.consented_at <= timezone.now()
    assert exported(study, "participants")[0]["consent_wording"] == first.consent_wording


def test_contacts_come_first_and_last_and_the_debrief_only_at_the_end(make_study):
    rater, pages = Rater(make_study(contacts=CONTACTS, debrief="It was about *norms*.")), []
    while rater.page.has_form:
        pages.append(rater.page.html)
        rater.go_on()

    assert all('href="mailto:ethics@example.org"' in page for page in (pages[0], rater.page.html))
    assert "<em>norms</em>" in rater.page.html
    assert not any("norms" in page for page in pages)


def test_a_skipped_item_gives_way_to_another_that_is_no_twin_of_any_seen(make_study):
    study = make_study(checks=[ATTENTION])
    rater = Rater(study).go_on(pages=2)
    skipped, form = rater.items[1], rater.page.filled()

    rater.skip().post(form | {"_skip": "1"}).post(form).go_on()

    assert all(text in rater.page.html for text in ("Item 2 of 3", "You skipped the last one", "Pick never."))
    rater.finish()
    answered = [response.item for response in rater.respondent.responses.order_by("position")]
    assert answered == rater.items
    assert len({item.scenario for item in [*answered, skipped]}) == 4
    assert (rater.respondent.standing, sum(places(study)), skipped.quotas.get().taken) == ("included", 3, 0)
    assert [row["replaced"] for row in exported(study, "pages")] == ["false", "true", "false", "false"]


def test_with_nothing_left_to_give_a_skip_drops_the_page(make_study):
    rater = Rater(make_study(items=plain_items(3))).go_on(pages=3).skip()

    assert CODE in rater.page.html
    assert Response.objects.count() == 2


def test_skips_run_out(make_study):
    rater = Rater(make_study(skips_per_rater=1)).go_on().skip()

    assert 'name="_skip"' not in rater.page.html
    assert rater.skip().page.status == 400


def test_an_often_skipped_item_is_flagged_and_can_be_retired(make_study, admin_client):
    study = make_study(items=plain_items(1), items_per_rater=1)
    Rater(study).go_on().skip()
    assert not often_skipped(study)
    Rater(study).go_on().skip()
    assert "Raters often skip 1 item" in admin_client.get(study.get_absolute_url()).text
    assert "often skipped" in admin_client.get("/console/studies/office/fieldwork/").text

    admin_client.post(f"/console/studies/office/fieldwork/items/{study.items.get().pk}/retire/")

    assert (list(often_skipped(study)), places(study)) == ([], [])


@pytest.mark.parametrize("pages", [3, 5], ids=["midway", "after the end"])
def test_withdrawing_erases_every_answer_and_is_final(personal, pages):
    rater = Rater(personal, pid="p1").go_on(PRIVATE, pages=pages)
    assert f'href="{rater.url}withdraw/"' in rater.page.html
    rater.client.get(f"{rater.url}withdraw/")
    assert "PRIVATE-COMMENT" in whole_database()

    rater.withdraw().withdraw()

    assert "PRIVATE" not in whole_database().replace(personal.spec_json.replace('"', '\\"'), "")
    assert all(text in rater.page.html for text in ("You have withdrawn", "It was about norms."))
    assert "You have withdrawn" in Rater(personal, pid="p1").page.html
    assert sum(places(personal)) == 0
    with pytest.raises(BystanderError, match="their standing is final"):
        review(rater.respondent, include=True, reason="Please.", actor="admin")


def test_a_returned_submission_leaves_the_analysis_and_every_export(personal):
    rater = Rater(personal, pid="p1").finish(PRIVATE | {"attention": "never"})

    mark_returned(rater.participant, actor="test")

    assert [exported(personal, table) for table in ("baseline", "ratings", "pages")] == [[], [], []]
    (row,) = exported(personal, "participants")
    assert (row["standing"], row["demographics.about"]) == ("excluded", "")


def test_erasure_removes_the_person_and_leaves_a_note(personal, admin_client):
    rater, other = Rater(personal, pid="PRIVATE-ID").finish(PRIVATE), Rater(personal).finish()
    respondent = rater.respondent
    review(respondent, include=True, reason="They wrote PRIVATE-COMMENT.", actor="admin")
    url = f"/console/studies/office/participants/{respondent.pk}/erase/"
    assert respondent.label in admin_client.get("/console/studies/office/participants/?q=PRIVATE-ID").text
    admin_client.post(url)
    assert Respondent.objects.count() == 2

    admin_client.post(url, {"confirm": "on"})

    assert "PRIVATE" not in whole_database().replace(personal.spec_json.replace('"', '\\"'), "")
    assert (list(Respondent.objects.all()), sum(places(personal))) == ([other.respondent], 3)
    assert personal.audit_entries.get(action="erased a participant").detail == f"{respondent}, at their request"
    assert rater.reload().page.status == 404


def test_the_erase_command_finds_a_platform_id_and_asks_first(personal):
    Rater(personal, pid="p1").finish()

    with pytest.raises(BystanderError, match="add --yes"):
        call_command("erase", "office", "p1")
    call_command("erase", "office", "p1", "--yes")

    assert not Participant.objects.exists()


def test_identifiers_go_on_their_date_and_the_answers_stay(make_study, monkeypatch):
    due = timezone.now() + timedelta(days=30)
    study = make_study(delete_identifiers_on=due.date().isoformat(), checks=[{"key": "again", "type": "duplicate"}])
    rater = Rater(study, pid="PRIVATE-ID")
    assert "We delete your participant ID on " in rater.page.html
    browser = rater.finish().participant.browser
    assert exported(study, "participants", identifiers=True)[0]["external_id"] == "PRIVATE-ID"

    monkeypatch.setattr(timezone, "now", lambda: due)

    assert exported(study, "participants", identifiers=True)[0]["external_id"] == ""
    assert not any(identifier in whole_database() for identifier in ("PRIVATE-ID", browser))
    assert (len(exported(study, "ratings")), study.audit_entries.filter(action="deleted identifiers").count()) == (6, 1)
    assert "has closed" in Rater(study, pid="p2").page.html


def test_a_study_whose_date_has_passed_cannot_open(make_study):
    with pytest.raises(BystanderError, match="identifiers are deleted from 2020-01-01"):
        make_study(delete_identifiers_on=date(2020, 1, 1))


def test_the_whole_questionnaire_is_one_file_that_needs_no_other(make_study, tmp_path):
    make_study(
        items=f"id,text,actor\ni1,First item.,Al\ni2,{HOSTILE.split()[0].replace(chr(34), '')},Bea\n",
        questions=EVERY_TYPE,
        consent={"text": "The consent.", "content_warning": "The warning."},
        instructions="The instructions.",
        demographics=[COMMENT | {"key": "about", "text": "The demographic."}],
        checks=[ATTENTION],
        debrief="The debrief.",
        contacts=CONTACTS,
    )

    call_command("fieldwork", "office", "--questionnaire", tmp_path / "q.html")

    html = (tmp_path / "q.html").read_text()
    parts = ["The consent.", "The warning.", "ethics@example.org", "The instructions.", "What to do about [actor]?"]
    parts += ["how much?", "Pick never.", "The demographic.", "The debrief.", "First item.", "&lt;script&gt;"]
    positions = [html.index(part) for part in parts]
    assert positions == sorted(positions)
    assert not any(markup in html for markup in ("<script", 'rel="stylesheet"', CODE))


def erase_by_date(rater):
    amendment_of_settings(rater.participant.study, delete_identifiers_on=timezone.now().date()).apply(actor="admin")


def erase_on_request(rater):
    erase(rater.respondent, actor="admin")


@pytest.mark.parametrize("go", [Rater.withdraw, erase_on_request, erase_by_date])
def test_the_servers_own_copies_go_with_what_is_erased(personal, go, django_capture_on_commit_callbacks):
    rater = Rater(personal, pid="p1").finish()
    export = start_job(export_job, study=personal, arguments={"table": "ratings", "format": "csv"})
    archive = start_job(archive_job, study=personal)
    upload = start_job(preview_job, study=personal, arguments={"names": ["gone.csv"], "options": {}})
    finish_jobs()
    assert all(job.file.is_file() for job in personal.jobs.exclude(pk=upload.pk))

    with django_capture_on_commit_callbacks(execute=True):
        go(rater)

    upload_stays = go is not erase_on_request  # the person could be in it, and only an erasure promises them that much
    assert list(personal.jobs.all()) == [upload] * upload_stays
    assert [job.folder.exists() for job in (export, archive, upload)] == [False, False, upload_stays]


def test_an_archive_holds_no_answer_of_a_returned_submission_and_the_table_no_time(personal, tmp_path):
    mark_returned(Rater(personal, pid="p1").finish(PRIVATE).participant, actor="test")

    archive_study(personal, tmp_path / "all.zip", actor="test")

    with ZipFile(tmp_path / "all.zip") as archive:
        rows = [archive.read(name).decode() for name in archive.namelist()]
    assert not [text for text in rows if "PRIVATE" in text and "spec_json" not in text]
    assert [(row["finished_at"], row["seconds"]) for row in exported(personal, "participants")] == [("", "")]


def test_a_slip_in_the_retention_date_deletes_nothing_and_a_near_date_is_warned_of(personal, admin_client):
    rater, today = Rater(personal, pid="p1").finish(), timezone.now().date()

    with pytest.raises(BystanderError, match="has passed"):
        amendment_of_settings(personal, delete_identifiers_on=today - timedelta(days=365))
    amendment_of_settings(personal, delete_identifiers_on=today + timedelta(days=3)).apply(actor="admin")

    assert rater.participant.external_id == "p1"
    assert "Pay 1 rater before then" in admin_client.get(personal.get_absolute_url()).text
