"""Whatever pays from a list or a plan, after the people on it have changed."""

import re

import pytest

from annotation.errors import BystanderError
from surveys.privacy.erasure import erase
from surveys.prolific.demographics import import_demographics
from surveys.prolific.paying.approvals import plan_approval, plan_return_request
from surveys.prolific.paying.bonuses import plan_bonus
from surveys.prolific.reconciling import reconcile
from surveys.prolific.webhooks import EVENT_TYPE, WebhookEvent, handle_event
from surveys.recruitment.payments import set_payment
from tests.support.console import hidden_fields
from tests.support.studies import exported
from tests.surveys.prolific.fieldwork import Fieldwork, all_stored_text, run

TAB = "/console/studies/office/recruitment/"


def withhold(rater):
    set_payment(rater.participant.study, [rater.participant], "withheld", actor="test", reason="Gibberish")


def erased(rater):
    erase(rater.respondent, actor="test")


def withdrawn(rater):
    rater.withdraw()


@pytest.mark.parametrize("change", [withhold, withdrawn, erased])
def test_an_old_list_to_pay_is_refused(field, admin_client, change):
    raters = [field.finish(), field.finish()]
    form = hidden_fields(admin_client.get(f"{TAB}to-pay/"))
    change(raters[1])

    page = admin_client.post(f"{TAB}payments/", form, follow=True)

    assert "The list to pay has changed" in page.text
    assert not field.study.participants.filter(payment="paid")


def test_a_list_to_pay_stands_when_others_finish_or_prolific_confirms_some(field, admin_client):
    confirmed, other = field.finish(), field.finish()
    form = hidden_fields(admin_client.get(f"{TAB}to-pay/"))
    confirmed.submission["status"] = "APPROVED"
    newcomer = field.finish()
    reconcile(field.study)

    admin_client.post(f"{TAB}payments/", form)

    assert [rater.participant.payment for rater in (confirmed, other, newcomer)] == ["paid", "paid", "unpaid"]


def test_an_old_table_of_payments_marks_only_rows_that_are_as_it_showed(field, admin_client):
    changed, same = field.finish(), field.finish()
    form = hidden_fields(admin_client.get(TAB)) | {"payment": "paid"}
    withhold(changed)

    refusal = admin_client.post(f"{TAB}payments/", form | {"participant": [changed.label, same.label]}, follow=True)
    assert f"The payment of {changed.label} has changed" in refusal.text
    assert same.participant.payment == "unpaid"

    admin_client.post(f"{TAB}payments/", form | {"participant": same.label})
    assert (changed.participant.payment, same.participant.payment) == ("withheld", "paid")


def test_an_old_file_marks_someone_since_withheld_only_if_they_are_named(field, tmp_path):
    rater, other = field.finish(), field.finish()
    run("payments", "list", "office", "--out", file := tmp_path / "pay.csv")
    withhold(rater)

    with pytest.raises(BystanderError, match=f"{rater.label} has had their pay withheld, so the file is out of date"):
        run("payments", "mark", "office", "paid", "--from", file)
    assert other.participant.payment == "unpaid"
    assert "Marked 2" in run("payments", "mark", "office", "paid", rater.label, "--from", file)


@pytest.mark.parametrize("change", [withhold, withdrawn, erased])
def test_a_waiting_plan_does_nothing_once_someone_in_it_has_changed(field, change):
    rater, _ = field.finish(), field.finish()
    plans = [
        plan_approval(field.study),
        plan_bonus(field.study, name="thanks", amount=30),
        plan_return_request(field.study, labels=[rater.label], reason="Blank."),
    ]
    change(rater)

    for plan in plans:
        with pytest.raises(BystanderError, match="in the meantime"):
            plan.carry_out("test")
    assert field.prolific.calls("bulk-approve|/pay/|request-return") == []


def test_a_bonus_list_names_those_withheld_since_it_was_made(prolific, prolific_study, no_token, admin_client):
    field = Fieldwork(prolific, prolific_study())
    rater = field.finish()
    plan_bonus(field.study, name="thanks", amount=30).carry_out("test")
    withhold(rater)

    page = admin_client.get(f"{TAB}bonuses/{field.study.bonus_batches.get().pk}/")

    assert f"{rater.label} is on this list, but has had their pay withheld" in page.text


def test_nothing_from_prolific_keeps_or_brings_back_an_erased_persons_ids(field, admin_client, caplog):
    rater, _ = field.finish(), field.finish()
    import_demographics(field.study, actor="test")
    plan_bonus(field.study, name="thanks", amount=30).carry_out("test")
    plan_return_request(field.study, labels=[rater.label], reason=f"Dear {rater.pid}").carry_out("test")
    set_payment(field.study, [rater.participant], "withheld", actor="test", reason=f"See {rater.submission['id']}")
    erased(rater)

    rater.submission["status"] = "RETURNED"
    handle_event(WebhookEvent(event_type=EVENT_TYPE, resource_id=rater.submission["id"]))
    rater.submission["status"] = "AWAITING REVIEW"
    shown = [
        run("prolific", "reconcile", "office"),
        run("prolific", "demographics", "office"),
        run("prolific", "approve", "office", "--yes"),
        run("payments", "list", "office"),
        str(exported(field.study, "participants", identifiers=True)),
        admin_client.get(TAB).text,
    ]

    assert not re.search(f"{rater.pid}|{rater.submission['id']}", " ".join([*shown, all_stored_text(), caplog.text]))
    assert field.study.participants.count() == 1


def test_an_export_with_the_headings_of_2021_is_read(prolific, prolific_study, no_token, tmp_path):
    field = Fieldwork(prolific, prolific_study())
    stayed, returned = field.finish(), field.finish()
    (file := tmp_path / "export.csv").write_text(
        "session_id,participant_id,status,started_datetime,time_taken,age,entered_code,Sex,Student Status\n"
        f"{stayed.submission['id']},{stayed.pid},APPROVED,2021-03-01 10:00,410.2,41,AB12,Male,DATA EXPIRED\n"
        f"{returned.submission['id']},{returned.pid},RETURNED,2021-03-01 10:01,9.5,36,,CONSENT REVOKED,No\n"
    )

    import_demographics(field.study, file, actor="test")

    assert stayed.respondent.demographics == {"prolific.age": "41", "prolific.sex": "Male"}
    assert (stayed.participant.payment, returned.respondent.has_left) == ("paid", True)
    assert returned.respondent.demographics == {}
