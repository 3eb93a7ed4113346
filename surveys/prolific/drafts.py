"""Making a draft on Prolific from the study file. A draft costs nothing until it is published."""

import re
from collections.abc import Iterator, Mapping
from math import ceil, sqrt
from typing import Any

from annotation.errors import BystanderError, quote, suggest
from annotation.links import rater_link
from annotation.models import AuditEntry, Study
from annotation.questions.spelling import loosely
from annotation.spec import StudySpec
from annotation.spec.recruitment import EVERY_COHORT, PROLIFIC_ID_PATTERN
from surveys.allocation.forecast import raters_needed
from surveys.fieldwork.pace import LEAST_HOURLY_PAY
from surveys.models import Listing
from surveys.prolific.api_replies import SCREEN_OUT_ACTION, Filter, RemoteStudy
from surveys.prolific.client import Client
from surveys.prolific.errors import UnclearOutcomeError
from surveys.prolific.listings import check_cohort, require_prolific, require_public_address, store_listing
from surveys.prolific.paying.amounts import money, pence
from surveys.prolific.paying.costs import listing_cost, wallet_warnings
from surveys.prolific.paying.workspaces import require_project
from surveys.prolific.plans import ActionPlan, NothingToDoError
from surveys.prolific.screening import pays_for_screening, unpaid_screening_warning

ADVISED_HOURLY_PAY = {"GBP": 9, "USD": 12}
MINUTES_IN_A_DAY = 24 * 60
FILTER_IDS = {"countries": "current-country-of-residence", "languages": "fluent-languages"}
# No code approves or rejects by itself. Each has Prolific's label for it and, if it asks for a return, the reason.
CODES = {
    "completed": ("COMPLETED", ""),
    "failed_check": ("FAILED_ATTENTION_CHECK", ""),
    "failed_comprehension": ("OTHER", "Did not pass the comprehension questions in the tries allowed."),
    "screened_out": ("OTHER", "Not eligible for this study."),
    "no_consent": ("NO_CONSENT", "Did not give consent."),
}


def plan_draft(study: Study, *, cohort: str = "", places: int | None = None, language: str = "") -> ActionPlan:
    require_prolific(study)
    require_public_address()
    check_cohort(study, cohort)
    refuse_second_draft(study, cohort)
    if language and language not in study.spec.languages:
        raise BystanderError(f"The study is not in {quote(language)}. It has: {', '.join(study.spec.languages)}.")
    if not study.items.filter(is_retired=False).exists():
        raise BystanderError("Every item is retired, so raters would have nothing to rate.")
    places = places or raters_needed(study, cohort)
    if not places:
        raise NothingToDoError("The study is full, and needs no more raters.")
    reward, minutes, hourly = read_pay(study)
    wanted = {key: wanted_names(study, key, cohort) for key in FILTER_IDS}
    blocked = blocklist(study)
    with Client() as client:
        require_project(client, study)
        filters = list(choice_filters(client, wanted))
        cost = listing_cost(client, study, reward, places)
        warnings = wallet_warnings(client, study, cost)
    if blocked:
        filters.append({"filter_id": "previous_studies_blocklist", "selected_values": blocked})
    warnings += warnings_about_terms(study, minutes, hourly)
    body: dict[str, Any] = {
        **advert_fields(study, cohort, language),
        "total_available_places": places,
        "reward": reward,
        "estimated_completion_time": minutes,
        **time_limit(study, minutes),
        "filters": filters,
    }

    def create(actor: str) -> str:
        refuse_second_draft(study, cohort)
        with Client() as client:
            try:
                remote = client.post("/studies/", body, RemoteStudy, is_repeatable=False)
            except UnclearOutcomeError as error:
                raise UnclearOutcomeError(f"{error} If the draft is on Prolific all the same, link it.") from None
        store_listing(study, cohort, remote)
        detail = f"{cohort} {places:,} places at {money(study, reward)}".strip()
        AuditEntry.objects.create(study=study, actor=actor, action="drafted on Prolific", detail=detail)
        return "The draft is on Prolific. Read it there and try its preview, then publish it."

    facts = {
        "Name": body["name"],
        "Link": body["external_study_url"],
        "Places": f"{places:,}",
        "Reward": f"{money(study, reward)} for {minutes} minutes, or {money(study, hourly)} an hour",
        "Countries": ", ".join(wanted["countries"]) or "any",
        "Fluent in": ", ".join(wanted["languages"]) or "any language",
        "Earlier studies barred": str(len(blocked)),
        "Content warnings": ", ".join(body["content_warnings"]) or "none",
    }
    label = "Estimated cost once published, fees included"
    return ActionPlan("Make a draft on Prolific", facts, create, money(study, cost), label, warnings, subject=body)


def warnings_about_terms(study: Study, minutes: int, hourly_pay: int) -> list[str]:
    warnings = []
    advised = 100 * ADVISED_HOURLY_PAY[study.spec.recruitment.currency]
    if hourly_pay < advised:
        warnings.append(f"Prolific recommends at least {money(study, advised)} an hour.")
    limit = study.spec.minutes_to_finish
    if limit <= minutes:
        warnings.append(f"minutes_to_finish is only {limit:g}, so most raters would be late and lose their items.")
    screening = unpaid_screening_warning(study, is_paid=pays_for_screening(study, []))
    if screening:
        warnings.append(screening)
    if len(set(study.spec.recruitment.content_warnings)) > 1:
        warnings.append("Prolific takes one content warning, so the draft has the stronger: explicit.")
    return warnings


def refuse_second_draft(study: Study, cohort: str) -> None:
    if study.listings.filter(cohort=cohort).exists():
        raise NothingToDoError("There is a study on Prolific for this already. Unlink it to make another.")


def read_pay(study: Study) -> tuple[int, int, int]:
    """The reward, the minutes that it pays for, and the pay for an hour."""
    recruitment = study.spec.recruitment
    if not recruitment.reward or not recruitment.estimated_minutes:
        raise BystanderError("A draft needs recruitment.reward and recruitment.estimated_minutes in the study file.")
    reward, minutes = pence(recruitment.reward), recruitment.estimated_minutes
    hourly = reward * 60 // minutes
    least = 100 * LEAST_HOURLY_PAY[recruitment.currency]
    if hourly < least:
        raise BystanderError(
            f"The reward comes to {money(study, hourly)} an hour, and Prolific's minimum is {money(study, least)}. "
            f"Pay at least {money(study, ceil(least * minutes / 60))}."
        )
    return reward, minutes, hourly


def advert_fields(study: Study, cohort: str, language: str) -> dict[str, Any]:
    """The draft's fields that say what the study is, where it is and how it ends."""
    spec = (study.in_language(language) if language else study).spec
    recruitment, warning = spec.recruitment, spec.consent.content_warning
    if not recruitment.description:
        raise BystanderError("A draft needs recruitment.description in the study file: what people read on Prolific.")
    optional = {
        "content_warning_details": warning,
        "device_compatibility": recruitment.devices,
        "is_external_study_url_secure": recruitment.signed_links,
        "project": recruitment.project,
    }
    required = {
        "name": spec.public_title or study.title,
        "internal_name": f"{study.slug} {cohort}".strip(),
        "description": recruitment.description,
        "external_study_url": rater_link(study, cohort=cohort, language=language),
        "prolific_id_option": "url_parameters",
        "completion_codes": completion_codes(study),
        "content_warnings": content_warnings(spec),
        "submissions_config": {"max_submissions_per_participant": 1, "auto_rejection_categories": []},
    }
    return required | {key: value for key, value in optional.items() if value}


def content_warnings(spec: StudySpec) -> list[str]:
    """The one warning to show, if any. On Prolific the two exclude one another."""
    if "explicit" in spec.recruitment.content_warnings:
        return ["explicit"]
    return ["sensitive"] if spec.recruitment.content_warnings or spec.consent.content_warning else []


def time_limit(study: Study, minutes: int) -> dict[str, int]:
    """Our own limit, within the range that Prolific allows. Past a day, Prolific chooses."""
    limit = ceil(max(study.spec.minutes_to_finish, 2 + 2 * minutes + 2 * sqrt(minutes)))
    return {"maximum_allowed_time": limit} if limit < MINUTES_IN_A_DAY else {}


def completion_codes(study: Study) -> list[dict[str, Any]]:
    recruitment = study.spec.recruitment
    entries: dict[str, dict[str, Any]] = {}
    for outcome, (label, reason) in CODES.items():
        action: dict[str, Any] = {"action": "MANUALLY_REVIEW"}
        if outcome == "screened_out" and recruitment.screen_out_reward:
            action = {
                "action": SCREEN_OUT_ACTION,
                "slots": recruitment.screen_out_places,
                "fixed_screen_out_reward": pence(recruitment.screen_out_reward),
            }
            label = "FIXED_SCREENOUT"
        elif reason:
            action = {"action": "REQUEST_RETURN", "return_reason": reason}
        code = study.spec.completion.exit_for(outcome).code
        if code:
            entries.setdefault(code, {"code": code, "code_type": label, "actions": [action]})  # Prolific takes it once
    return list(entries.values())


def wanted_names(study: Study, key: str, cohort: str) -> list[str]:
    """The `countries` or the `languages`, as `key` says, that the study file asks of a cohort."""
    by_cohort: dict[str, list[str]] = getattr(study.spec.recruitment, key)
    unknown = sorted(set(by_cohort) - {EVERY_COHORT, *study.spec.cohorts})
    if unknown:
        raise BystanderError(f"recruitment.{key} names {quote(unknown[0])}, which is not one of the study's cohorts.")
    return by_cohort.get(cohort, by_cohort.get(EVERY_COHORT, []))


def choice_filters(client: Client, wanted: Mapping[str, list[str]]) -> Iterator[dict[str, Any]]:
    """Prolific's filters for the countries and languages that are wanted.

    Prolific numbers them, so names are looked up. None is ever dropped.
    """
    if not any(wanted.values()):
        return
    offered = {offer.filter_id: offer.choices for offer in client.each("/filters/", Filter)}
    for key, names in wanted.items():
        if not names:
            continue
        choices = offered.get(FILTER_IDS[key])
        if not isinstance(choices, dict):
            raise BystanderError(f"Prolific offers no filter for {key}. Make the study on Prolific, and link it.")
        ids = {loosely(str(name)): choice for choice, name in choices.items()}
        for name in names:
            if loosely(name) not in ids:
                hint = suggest(name, map(str, choices.values()))
                raise BystanderError(f"Prolific's list of {key} has no {quote(name)}.{hint}")
        yield {"filter_id": FILTER_IDS[key], "selected_values": [ids[loosely(name)] for name in names]}


def blocklist(study: Study) -> list[str]:
    """The ids of the studies on Prolific whose raters are barred.

    The study's other cohorts are among them, as one person can take part only once.
    """
    ids = [listing.prolific_id for listing in study.listings.all()]
    for entry in study.spec.recruitment.blocklist:
        if re.fullmatch(PROLIFIC_ID_PATTERN, entry):
            ids.append(entry)
            continue
        linked = Listing.objects.filter(study__slug=entry).values_list("prolific_id", flat=True)
        if not linked:
            raise BystanderError(
                f"recruitment.blocklist names {quote(entry)}, which is neither an id on Prolific nor a study here "
                "that is linked to one."
            )
        ids += linked
    return list(dict.fromkeys(ids))
