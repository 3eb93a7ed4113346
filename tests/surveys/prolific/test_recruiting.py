import pytest
from django.utils import timezone

from annotation.errors import BystanderError
from annotation.models import Study
from annotation.studies.amendments import amendment_of_settings
from annotation.studies.lifecycle import set_state
from surveys.prolific.drafts import plan_draft
from surveys.prolific.listings import link_listing, unlink_listing
from surveys.prolific.paying.bonuses import plan_bonus
from surveys.prolific.plans import NothingToDoError
from surveys.prolific.recruiting import plan_publishing, plan_top_up
from tests.support.prolific import ACT_THEN_HANG_UP, FIRST_PROJECT, OTHER_WORKSPACE
from tests.support.studies import CODE
from tests.surveys.prolific.fieldwork import PUBLIC_URL, Fieldwork


def drafted(prolific, study, **options):
    plan_draft(study, **options).carry_out("test")
    return prolific.studies[study.listings.last().prolific_id]


def places(field):
    return field.prolific.studies[field.study_id]["total_available_places"]


def test_a_draft_carries_the_study_file(prolific, prolific_study):
    earlier = drafted(prolific, prolific_study(slug="earlier"))
    recruitment = {"countries": ["united kingdom", "Germany"], "languages": "English", "signed_links": True}
    study = prolific_study(recruitment | {"blocklist": ["earlier", "a" * 24]}, consent={"content_warning": "Insults."})
    assert plan_draft(study).total == "£8.40"
    assert len(prolific.studies) == 1

    draft = drafted(prolific, study)

    assert (draft["status"], draft["reward"], draft["total_available_places"]) == ("UNPUBLISHED", 150, 4)
    assert draft["external_study_url"].startswith(f"{PUBLIC_URL}/s/office/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}&")
    assert (draft["content_warnings"], draft["content_warning_details"]) == (["sensitive"], "Insults.")
    assert draft["is_external_study_url_secure"]
    assert {one["filter_id"]: one["selected_values"] for one in draft["filters"]} == {
        "current-country-of-residence": ["0", "3"],
        "fluent-languages": ["19"],
        "previous_studies_blocklist": [earlier["id"], "a" * 24],
    }


def test_no_code_approves_or_rejects_by_itself(prolific, prolific_study):
    study = prolific_study({"screen_out_reward": "0.20", "screen_out_places": 5}, minutes_to_finish=5)
    assert plan_draft(study).total == "£9.80"
    draft, exit_for = drafted(prolific, study), study.spec.completion.exit_for
    assert {entry["code"]: entry["actions"][0]["action"] for entry in draft["completion_codes"]} == {
        CODE: "MANUALLY_REVIEW",
        exit_for("failed_check").code: "MANUALLY_REVIEW",
        exit_for("failed_comprehension").code: "REQUEST_RETURN",
        exit_for("no_consent").code: "REQUEST_RETURN",
        exit_for("screened_out").code: "FIXED_SCREEN_OUT_PAYMENT",
    }
    assert (draft["submissions_config"]["auto_rejection_categories"], draft["maximum_allowed_time"]) == ([], 29)


@pytest.mark.parametrize(
    "address", ["", "http://study.example.org", "https://localhost", "https://192.168.1.4", "https://lab.local"]
)
def test_a_draft_needs_a_public_https_address(prolific, prolific_study, settings, address):
    settings.PUBLIC_URL = address
    with pytest.raises(BystanderError, match="public HTTPS address"):
        plan_draft(prolific_study())
    assert prolific.requests == []


@pytest.mark.parametrize(
    ("recruitment", "message"),
    [
        ({"reward": "0.90"}, r"£5\.40 an hour.*at least £1\.00"),
        ({"countries": ["Untied Kingdom"]}, "Did you mean 'United Kingdom'"),
        ({"countries": {"mars": ["Germany"]}}, "not one of the study's cohorts"),
        ({"blocklist": ["never-run"]}, "never-run"),
        ({"project": FIRST_PROJECT}, f"is in the workspace {OTHER_WORKSPACE}, and not in recruitment.workspace"),
        ({"project": "f" * 24}, "no project with the id in recruitment.project"),
        ({"description": ""}, "recruitment.description"),
        ({"currency": "USD"}, "workspace pays in another"),
        ({"source": "sona"}, "does not recruit on Prolific"),
    ],
)
def test_a_draft_that_would_be_wrong_is_refused(prolific_study, recruitment, message):
    with pytest.raises(BystanderError, match=message):
        plan_draft(prolific_study(recruitment))


def test_each_cohort_has_its_own_draft(prolific, prolific_study):
    study = prolific_study({"countries": {"uk": "United Kingdom", "de": "Germany"}}, cohorts=["uk", "de"])
    with pytest.raises(BystanderError, match="Name one of: uk, de"):
        plan_draft(study)
    uk, de = drafted(prolific, study, cohort="uk"), drafted(prolific, study, cohort="de")
    assert "cohort=de" in de["external_study_url"]
    assert [one["selected_values"] for one in de["filters"]] == [["3"], [uk["id"]]]
    with pytest.raises(NothingToDoError):
        plan_draft(study, cohort="de")


def test_a_draft_whose_answer_was_lost_is_not_made_twice_and_can_be_linked(prolific, prolific_study):
    study = prolific_study()
    prolific.trouble("POST /studies/$", ACT_THEN_HANG_UP)
    with pytest.raises(BystanderError, match="link it"):
        plan_draft(study).carry_out("test")
    (prolific_id,) = prolific.studies
    with pytest.raises(BystanderError, match="does not send its raters here"):
        link_listing(prolific_study(slug="other"), prolific_id, actor="test")
    link_listing(study, prolific_id, actor="test")
    assert (study.listings.get().places, study.listings.get().reward) == (4, 150)
    unlink_listing(study, prolific_id, actor="test")
    assert not study.listings.exists()


def test_publishing_prices_the_draft_as_it_now_is_and_happens_once(prolific, prolific_study):
    study = prolific_study({"spending_cap": 15})
    draft = drafted(prolific, study)
    stale = plan_publishing(study)
    draft["reward"], prolific.wallet["available_balance"] = 300, 500
    with pytest.raises(BystanderError, match="changed on Prolific"):
        stale.carry_out("test")
    with pytest.raises(BystanderError, match=r"costs £16\.80.*cap of £15\.00"):
        plan_publishing(study)
    plan = plan_publishing(study, cap=2000)
    assert (plan.total, plan.warnings) == ("£16.80", ["The workspace has only £5.00. Add money on Prolific."])
    plan.carry_out("test")
    assert draft["status"] == "ACTIVE"
    with pytest.raises(NothingToDoError):
        plan_publishing(study)


def test_a_study_that_is_not_open_is_not_published(prolific, prolific_study):
    drafted(prolific, study := prolific_study())
    set_state(study, Study.State.PAUSED, actor="test")
    with pytest.raises(BystanderError, match="would be turned away"):
        plan_publishing(study)


def test_places_are_added_for_the_excluded_once(field):
    raters = [field.finish() for _ in range(4)]
    with pytest.raises(NothingToDoError):
        plan_top_up(field.study, cap=10_000)
    field.exclude(raters[0]), field.exclude(raters[1])
    plan = plan_top_up(field.study, cap=10_000)
    assert (plan.title, plan.total, places(field)) == ("Add 2 places to office", "£4.20", 4)

    field.prolific.trouble("PATCH", ACT_THEN_HANG_UP)
    plan.carry_out("test")

    with pytest.raises(BystanderError, match="in the meantime"):
        plan.carry_out("test")
    with pytest.raises(NothingToDoError):
        plan_top_up(field.study, cap=10_000)
    assert places(field) == 6


def test_the_cap_limits_the_places(field):
    for rater in [field.finish() for _ in range(4)]:
        field.exclude(rater)
    with pytest.raises(BystanderError, match="needs a spending cap"):
        plan_top_up(field.study)
    assert [plan_top_up(field.study, cap=cap).total for cap in (1259, 1260, 1680)] == ["£2.10", "£4.20", "£8.40"]
    plan = plan_top_up(field.study, cap=1300)
    assert "The spending cap leaves the study 2 raters short." in plan.warnings
    plan.carry_out("test")
    with pytest.raises(BystanderError, match=r"£12\.60 is committed already"):
        plan_top_up(field.study, cap=1300)
    assert places(field) == 6


def test_no_place_is_bought_that_prolific_reopens_by_itself(field):
    field.finish("RETURNED"), field.exclude(field.finish("REJECTED")), field.start()
    field.finish("ACTIVE")  # finished here, and not yet there
    with pytest.raises(NothingToDoError, match="lacks 3 raters, and Prolific has 3 places"):
        plan_top_up(field.study, cap=10_000)


def test_the_cap_covers_every_cohort(prolific, prolific_study):
    field = Fieldwork(prolific, prolific_study({"spending_cap": 10}, cohorts=["uk", "de"])).publish(cohort="uk")
    with pytest.raises(BystanderError, match=r"£8\.40 is committed already"):
        field.publish(cohort="de")


def test_the_cap_is_checked_again_when_a_waiting_plan_is_agreed_to(prolific, prolific_study):
    study = prolific_study({"spending_cap": 10}, cohorts=["uk", "de"])
    for cohort in study.spec.cohorts:
        plan_draft(study, cohort=cohort).carry_out("test")
    first, second = (plan_publishing(study, cohort=cohort) for cohort in study.spec.cohorts)
    first.carry_out("test")

    with pytest.raises(BystanderError, match="passes the spending cap"):
        second.carry_out("test")
    assert [listing.is_draft for listing in study.listings.all()] == [False, True]


def test_a_bonus_paid_meanwhile_leaves_no_room_for_a_waiting_top_up(field):
    field.exclude(field.finish())
    plan = plan_top_up(field.study, cap=1050)
    plan_bonus(field.study, name="thanks", amount=30).carry_out("test")

    with pytest.raises(BystanderError, match="passes the spending cap"):
        plan.carry_out("test")
    assert places(field) == 4


def test_no_place_is_bought_once_the_study_would_turn_raters_away(field):
    field.exclude(field.finish())
    plan = plan_top_up(field.study, cap=10_000)
    amendment_of_settings(Study.objects.get(), delete_identifiers_on=timezone.now().date()).apply(actor="test")

    with pytest.raises(BystanderError, match="would be turned away"):
        plan.carry_out("test")
    assert places(field) == 4


def test_unlinking_a_published_study_says_what_is_lost(field):
    assert "no longer count towards the spending cap" in unlink_listing(field.study, field.study_id, actor="test")
    assert not field.study.listings.exists()


def test_a_draft_warns_of_a_time_limit_that_most_raters_would_pass(prolific_study):
    assert "most raters would be late" in " ".join(plan_draft(prolific_study(minutes_to_finish=10)).warnings)
