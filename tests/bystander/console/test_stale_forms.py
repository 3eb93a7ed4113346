"""A console form does what its page showed, and asks before what cannot be undone."""

import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.accounts.members import invite
from annotation.accounts.tokens import create_token
from annotation.archives import archive_study
from annotation.editing import working_copies
from annotation.models import ApiToken, Invitation, Membership, Role, Study, WorkingCopy
from annotation.studies.amendments import amendment_of_settings
from annotation.studies.lifecycle import set_state
from surveys import questionnaire
from tests.support.console import client_of, finish_jobs, hidden_fields, member
from tests.support.studies import ATTENTION, SPEED


@pytest.fixture
def user(study):
    return member(study, Role.OWNER)


@pytest.fixture
def owner(user):
    return client_of(user)


def form_with(page, button):
    """The address and the hidden fields of the last form that has the button."""
    form = [form for form in re.findall(r"<form.*?</form>", page.text, re.DOTALL) if f">{button}<" in form][-1]
    action = re.match(r'<form[^>]* action="(.*?)"', form)
    fields = re.findall(r'<input type="hidden" name="(.*?)" value="(.*?)"', form, re.DOTALL)
    return action[1] if action else page.request["PATH_INFO"], {name: unescape(value) for name, value in fields}


def press(client, page, button, **fields):
    url, hidden = form_with(page, button)
    return client.post(url, hidden | fields, follow=True)


@pytest.mark.parametrize(
    ("model", "button", "fields"),
    [
        (Membership, "Remove", {"remove": ""}),
        (Invitation, "Withdraw", {}),
        (ApiToken, "Revoke", {}),
        (WorkingCopy, "Discard", {"action": "discard", "text": "slug: office"}),
    ],
)
def test_what_cannot_be_undone_is_asked_about_first(study, user, owner, model, button, fields):
    member(study, Role.VIEWER)
    invite(study, Role.VIEWER, by=user)
    create_token(user, "Script")
    copy = working_copies.start_editing(study, user=user)
    url = {ApiToken: reverse("account"), WorkingCopy: copy.get_absolute_url()}.get(model)
    before = model.objects.count()

    question = press(owner, owner.get(url or reverse("members", args=["office"])), button, **fields)

    assert model.objects.count() == before
    press(owner, question, button)
    assert model.objects.count() == before - 1


def test_an_owner_is_asked_before_giving_up_the_role(user, owner):
    question = press(owner, owner.get(reverse("members", args=["office"])), "Change", role="viewer")

    assert Membership.objects.get().role == "owner"
    press(owner, question, "Give it up")
    assert Membership.objects.get().role == "viewer"


def test_a_role_that_changed_since_the_page_was_loaded_is_not_overwritten(study, owner):
    guest = member(study, Role.VIEWER)
    page = owner.get(reverse("members", args=["office"]))
    guest.memberships.update(role=Role.OWNER)

    assert "has changed since that page" in press(owner, page, "Change", role="reviewer").text
    assert guest.memberships.get().role == "owner"


def test_an_old_page_does_not_reopen_a_study_that_someone_has_closed(study, owner):
    set_state(study, Study.State.PAUSED, actor="test")
    _, fields = form_with(owner.get(study.get_absolute_url()), "Open the study")
    set_state(study, Study.State.CLOSED, actor="kim")

    page = owner.post(reverse("study-state", args=["office", "open"]), fields, follow=True)

    assert "has changed since that page" in page.text
    assert Study.objects.get().state == "closed"


def test_an_old_page_of_checks_does_not_put_back_a_threshold_that_someone_has_changed(make_study, admin_client):
    study = make_study(checks=[ATTENTION, SPEED])
    page = admin_client.get(reverse("checks", args=["office"]))
    amendment_of_settings(study, checks=[ATTENTION, SPEED | {"seconds": 50}]).apply(actor="kim")

    refusal = press(admin_client, page, "Show who would move", **{"attention:action": "flag", "speed:seconds": "120"})

    assert "A check has changed since that page" in refusal.text
    assert ">Apply<" not in refusal.text


def test_a_sheet_replaces_stored_translations_only_when_that_is_ticked(study, owner):
    set_state(study, Study.State.PAUSED, actor="test")
    corrected = {"de": {"questions.wrong.text": "Wie falsch ist es?"}}
    amendment_of_settings(study, languages=["en", "de"], translations=corrected).apply(actor="kim")
    url = reverse("translations", args=["office"])

    def upload(**fields):
        sheet = SimpleUploadedFile("old.csv", b"place,en,de\nquestions.wrong.text,How wrong is it?,Wie falsh?\n")
        return owner.post(url, hidden_fields(owner.get(url)) | {"sheet": sheet} | fields, follow=True).text

    refusal = upload()
    assert "would replace 1 translation" in refusal
    assert "bystander translations" not in refusal
    assert Study.objects.get().spec.translations == corrected
    upload(may_replace="on")
    assert Study.objects.get().spec.translations["de"]["questions.wrong.text"] == "Wie falsh?"


@pytest.mark.django_db(transaction=True)
def test_a_restore_beside_its_original_asks_for_a_slug_and_needs_no_second_upload(study, admin_client, tmp_path):
    archive_study(study, tmp_path / "office.zip", actor="test")
    with (tmp_path / "office.zip").open("rb") as archive:
        job = admin_client.post(reverse("restore"), {"file": archive})["Location"]

    for slug in ("not a slug!", "office-again"):
        finish_jobs()
        press(admin_client, admin_client.get(job), "Try again with this slug", slug=slug)
    finish_jobs()

    assert Study.objects.get(slug="office-again").items.count() == 12


def test_a_long_questionnaire_comes_in_parts_that_hold_every_item_once(study, owner, monkeypatch):
    url = reverse("questionnaire", args=["office"])
    assert "too long for one file" not in owner.get(url).text
    monkeypatch.setattr(questionnaire, "PART_CHARACTERS", 600)

    first = owner.get(url)
    parts = [owner.get(link).text for link in re.findall(r'href="([^"]*\?part=\d+)"', first.text)]

    assert "part-1-of-3" in first["Content-Disposition"]
    assert all("How wrong is it?" in part for part in parts)
    listed = [key for part in parts for key in re.findall(r'<th scope="row">(\w+)', part)]
    assert listed == list(study.items.order_by("position").values_list("key", flat=True))
