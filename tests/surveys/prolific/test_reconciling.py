import pytest
from django.utils import timezone

from annotation.errors import BystanderError
from surveys.allocation.forecast import raters_needed
from surveys.privacy import erasure
from surveys.prolific.demographics import import_demographics
from surveys.prolific.reconciling import reconcile
from surveys.prolific.webhooks import sign, subscribe
from surveys.recruitment.payments import concerns, to_pay
from tests.support.install import SHARED
from tests.support.model_server import Answer
from tests.support.prolific import WORKSPACE, failure, person_id
from tests.support.studies import exported
from tests.surveys.prolific.fieldwork import PUBLIC_URL, Fieldwork, Visitor, all_stored_text

SAMPLES = SHARED / "samples/prolific"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs ../shared/samples/prolific")


def rated_by(study):
    return {row["respondent"] for row in exported(study, "ratings")}


def send(client, event):
    body, headers = event
    return client.post("/hooks/prolific/", body, content_type="application/json", headers=headers).status_code


def test_each_status_has_its_effect_once(field):
    approved, returned, rejected = (field.finish(status) for status in ("APPROVED", "RETURNED", "REJECTED"))
    (slow := field.start()).submission["status"] = "TIMED-OUT"
    field.prolific.start(field.study_id, person_id(99), "AWAITING REVIEW")
    field.prolific.start("another study", approved.pid, "RETURNED")

    result = reconcile(field.study)

    assert str(result) == "Read 5 submissions: 1 approved, 1 awaiting review, 1 rejected, 1 timed out, 1 returned."
    assert [one.participant.payment for one in (approved, returned, rejected)] == ["paid", "unpaid", "withheld"]
    assert [one.respondent.standing for one in (approved, returned, rejected)] == ["included", "excluded", "included"]
    assert slow.participant.hold_until is None
    assert (len(result.strays), field.study.listings.get().strays) == (1, 1)
    entries = field.study.audit_entries.count()
    reconcile(field.study)
    assert field.study.audit_entries.count() == entries


def test_disagreements_are_shown_and_not_acted_on(field):
    late, odd, typo, unfinished = field.finish("TIMED-OUT"), field.finish("PROCESSING"), field.finish(), field.start()
    typo.submission["entered_code"], unfinished.submission["status"] = typo.pid, "AWAITING REVIEW"
    made_up = Visitor(field.study, f"PROLIFIC_PID={person_id(77)}").finish()
    reconcile(field.study)
    found = concerns(field.study)
    assert "timed out on Prolific" in found[late.label]
    assert "does not know" in found[odd.label]
    assert "wrong code" in found[typo.label]
    assert "did not finish here" in found[unfinished.label]
    assert "no submission" in found[made_up.respondent.label]
    assert list(map(str, to_pay(field.study))) == [late.label, odd.label, typo.label]
    assert {one.respondent.standing for one in (late, odd, typo)} == {"included"}
    assert all_stored_text().count(typo.pid) == 1


def test_half_a_list_changes_nothing(field):
    raters = [field.finish("RETURNED") for _ in range(4)]
    field.prolific.trouble("page=2", failure(400))
    with pytest.raises(BystanderError):
        reconcile(field.study)
    assert not any(rater.respondent.has_left for rater in raters)


def test_a_returned_first_try_does_not_count_against_a_finished_second(field, client):
    subscribe(WORKSPACE)
    rater = field.finish()
    first_try = field.prolific.start(field.study_id, rater.pid, "RETURNED")
    assert send(client, field.prolific.event(first_try)) == 204
    assert (rater.respondent.has_left, rater.participant.submission.status) == (False, "AWAITING REVIEW")


def test_a_rater_who_returned_after_finishing_is_in_no_export(field):
    stays, leaves = field.finish(), field.finish()
    assert rated_by(field.study) == {stays.label, leaves.label}
    leaves.submission["status"] = "RETURNED"
    assert rated_by(field.study) == {stays.label}


def test_an_outage_neither_blocks_an_export_nor_passes_in_silence(field, caplog):
    rater = field.finish()
    field.prolific.trouble("GET", failure(503), failure(503))
    assert rated_by(field.study) == {rater.label}
    assert "could not be asked who has returned" in caplog.text
    assert field.study.audit_entries.filter(action="exported unchecked").count() == 1
    assert field.study.listings.get().is_stale
    reconcile(field.study)
    assert not field.study.listings.get().is_stale


def test_subscribing_keeps_the_workspaces_secret_and_happens_once(db, prolific):
    prolific.secrets = ["in use elsewhere"]
    subscribe(WORKSPACE), subscribe(WORKSPACE)
    (subscription,) = prolific.subscriptions.values()
    assert (subscription["target_url"], subscription["is_enabled"]) == (f"{PUBLIC_URL}/hooks/prolific/", True)
    assert prolific.secrets == ["in use elsewhere"]


def test_a_subscription_may_come_inside_results(db, prolific):
    prolific.subscriptions["h1"] = {}
    prolific.trouble(
        "POST /hooks/subscriptions/$", Answer({"results": [{"id": "h1"}]}, 201, {"X-Hook-Secret": "confirm-h1"})
    )
    subscribe(WORKSPACE)
    assert prolific.subscriptions == {"h1": {"is_enabled": True}}


def test_a_signed_event_frees_a_returned_place_at_once(field, client):
    subscribe(WORKSPACE)
    raters = [field.finish() for _ in range(4)]
    raters[0].submission["status"] = "RETURNED"
    body, headers = event = field.prolific.event(raters[0].submission)
    for forged in (field.prolific.event(raters[0].submission, secret="guess"), (body + b" ", headers), (body, {})):
        assert send(client, forged) == 403
    assert raters_needed(field.study) == 0

    field.prolific.trouble("GET /submissions/", failure(429))
    assert [send(client, event) for _ in range(3)] == [503, 204, 204]

    assert raters_needed(field.study) == 1
    assert field.finish().items


def test_an_event_is_only_a_cue(field, client):
    subscribe(WORKSPACE)
    rater = field.finish("APPROVED")
    elsewhere = field.prolific.start("another study", rater.pid, "RETURNED")
    for submission, changes in [
        (rater.submission, {"status": "RETURNED"}),
        (elsewhere, {}),
        (elsewhere, {"resource_id": "gone"}),
        (elsewhere, {"event_type": "study.status.change"}),
    ]:
        assert send(client, field.prolific.event(submission, **changes)) == 204
    assert send(client, field.prolific.event(elsewhere, resource_id="../studies")) == 400
    assert (rater.respondent.has_left, rater.participant.payment) == (False, "paid")


@needs_samples
def test_the_signature_of_the_sample_event():
    body = (SAMPLES / "webhook_status_change.json").read_bytes()
    assert sign("sample-secret", "1768317358", body) == "I42DnvgdcBSfcRG2qqQogg/jxXXPukdbLT2EtgMXFI8="


def test_demographics_come_through_the_api_and_go_with_a_return(field):
    rater = field.finish()
    import_demographics(field.study, actor="test")
    assert rater.respondent.demographics == {"prolific.age": "41", "prolific.country_of_birth": "Côte d'Ivoire"}
    assert exported(field.study, "participants")[0]["demographics.prolific.age"] == "41"
    rater.submission["status"] = "RETURNED"
    reconcile(field.study)
    assert rater.respondent.demographics == {}


@pytest.fixture
def by_hand(prolific, prolific_study, no_token):
    return Fieldwork(prolific, prolific_study())


def import_text(study, folder, text):
    (path := folder / "export.csv").write_text(text)
    return import_demographics(study, path, actor="test")


def test_with_no_token_the_file_brings_demographics_and_statuses(by_hand, tmp_path):
    paid, returned, withdrew = by_hand.finish("APPROVED"), by_hand.finish("RETURNED"), by_hand.finish()
    erasure.withdraw(withdrew.participant)
    message = import_text(by_hand.study, tmp_path, by_hand.prolific.demographics(by_hand.study_id))
    assert message == "Read 3 rows, matched 3 participants, and stored the demographics of 1."
    assert (paid.participant.payment, paid.respondent.demographics["prolific.age"]) == ("paid", "41")
    assert (returned.respondent.has_left, returned.respondent.demographics, withdrew.respondent.demographics) == (
        True,
        {},
        {},
    )
    assert by_hand.prolific.requests == []


def test_a_revoked_consent_removes_what_was_imported(by_hand, tmp_path):
    rater = by_hand.finish()
    start = (
        f"Submission id,Participant id,Status,URL,Age,Sex\n{rater.submission['id']},{rater.pid},APPROVED,?p={rater.pid}"
    )
    import_text(by_hand.study, tmp_path, f"{start},30,Male")
    assert rater.respondent.demographics == {"prolific.age": "30", "prolific.sex": "Male"}
    import_text(by_hand.study, tmp_path, f"{start},CONSENT_REVOKED,Male")
    assert rater.respondent.demographics == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"Submission id,Participant id,Status\n{'f' * 24},{person_id(1)},RETURNED", "export of another"),
        (f"Submission id,Participant id,Status\n5E+23,{person_id(1)},RETURNED", r"line 2: '5e\+23' is not"),
        ("Age\n30", "Missing: submission id"),
    ],
)
def test_a_wrong_file_changes_nothing(by_hand, tmp_path, text, message):
    rater = by_hand.finish()
    with pytest.raises(BystanderError, match=message):
        import_text(by_hand.study, tmp_path, text)
    assert not rater.respondent.has_left


@needs_samples
def test_the_sample_export(by_hand):
    ids = [f"PROLIFIC_PID={person_id(number)}&SESSION_ID=5ab1{number:020x}" for number in (3, 5)]
    kept, returned = (Visitor(by_hand.study, query).finish() for query in ids)
    import_demographics(by_hand.study, SAMPLES / "demographics.csv", actor="test")
    profile = kept.respondent.demographics
    assert (profile["prolific.age"], len(profile), "prolific.student_status" in profile) == ("58", 9, False)
    assert (returned.respondent.has_left, returned.respondent.demographics) == (True, {})


def test_an_erased_person_does_not_come_back(field):
    erased, other = field.finish("APPROVED"), field.finish()
    import_demographics(field.study, actor="test")
    erasure.erase(erased.respondent, actor="test")
    import_demographics(field.study, actor="test")
    stored = all_stored_text()
    assert [text in stored for text in (erased.pid, erased.submission["id"], other.pid)] == [False, False, True]
    assert stored.count("prolific.age") == 1


def test_the_retention_date_removes_ids_and_imported_demographics_for_good(prolific, prolific_study, monkeypatch):
    field = Fieldwork(prolific, prolific_study(delete_identifiers_on="2099-01-01")).publish()
    rater = field.finish("APPROVED")
    import_demographics(field.study, actor="test")
    then = timezone.now().replace(year=2099, day=2)
    monkeypatch.setattr(timezone, "now", lambda: then)
    reconcile(field.study)
    with pytest.raises(BystanderError, match="No row matches"):
        import_demographics(field.study, actor="test")
    stored = all_stored_text()
    assert not [text for text in (rater.pid, rater.submission["id"], "prolific.age", "192.0.2.11") if text in stored]
    assert rater.participant.payment == "paid"
