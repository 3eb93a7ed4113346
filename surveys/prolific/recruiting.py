"""Buying places: publishing a draft, and adding places for raters who were excluded."""

from math import ceil

from django.utils import timezone

from annotation.errors import BystanderError, counted
from annotation.models import AuditEntry, Respondent, Study
from surveys.allocation.forecast import raters_needed
from surveys.fieldwork.progress import participants
from surveys.models import Listing
from surveys.privacy.erasure import identifiers_are_due
from surveys.prolific.client import Client
from surveys.prolific.listings import (
    all_listings,
    latest_listing,
    refreshed,
    require_own,
    require_prolific,
    require_public_address,
)
from surveys.prolific.paying.amounts import money
from surveys.prolific.paying.costs import Budget, budget_now, full_cost, markup_of, read_budget, wallet_warnings
from surveys.prolific.paying.workspaces import require_named_workspace
from surveys.prolific.plans import NothingToDoError, Plan
from surveys.prolific.reconciling import Reconciliation, reconcile
from surveys.prolific.screening import pays_for_screening, unpaid_screening, why_paused
from surveys.prolific.shapes import Status
from surveys.recruitment.payments import PAID_OUTCOMES, WORKED

USING_A_PLACE = (Status.APPROVED, Status.PARTIALLY_APPROVED, Status.AWAITING_REVIEW)
STILL_RECRUITING = ("SCHEDULED", "PUBLISHING", "ACTIVE", "PAUSED")


def require_open(study: Study) -> None:
    """No place is bought for a rater who would be turned away."""
    study.refresh_from_db(fields=["state", "spec_json"])
    require_prolific(study)
    if identifiers_are_due(study, timezone.now()):
        raise BystanderError("The date in delete_identifiers_on has come, so raters would be turned away.")
    if study.state != Study.State.OPEN:
        raise BystanderError("The study is not open, so raters would be turned away. Open it first.")


def plan_publishing(study: Study, *, cohort: str = "", cap: int | None = None) -> Plan:
    chosen = latest_listing(study, cohort)
    require_public_address()
    require_open(study)
    with Client() as client:
        listings = [refreshed(client, one) for one in all_listings(study)]
        require_own(study, listings)
        listing = listings[listings.index(chosen)]
        if not listing.is_draft:
            raise NothingToDoError(f"{listing} is published already: it is {listing.status.lower()} on Prolific.")
        require_named_workspace(client, study, listing)
        cost, budget = full_cost(client, listing), read_budget(client, study, listings, cap)
        budget.check(cost)
        warnings = wallet_warnings(client, study, cost)
    if listing.places > (needed := raters_needed(study, cohort)):
        warnings.append(f"The study needs only {counted(needed, 'more rater')}. The rest may be turned away.")
    if screening := unpaid_screening(study, is_paid=pays_for_screening(study, [listing])):
        warnings.append(screening)

    def publish(actor: str) -> str:
        with Client() as client:
            if terms_of(refreshed(client, listing)) != terms_of(listing):
                raise BystanderError("The study changed on Prolific in the meantime. Nothing was done.")
            require_open(study)
            budget_now(client, study, cap).check(cost)
            client.send(
                "POST", f"/studies/{listing.prolific_id}/transition/", {"action": "PUBLISH"}, is_repeatable=False
            )
            log_purchase(listing, "published on Prolific", listing.places, cost, actor)
            return f"Published. {listing} is {refreshed(client, listing).status.lower()} on Prolific."

    facts = {"Places": f"{listing.places:,}", "Reward": money(study, listing.reward)} | budget.facts
    return Plan(f"Publish {listing}", facts, publish, money(study, cost), warnings=warnings, subject=terms_of(listing))


def terms_of(listing: Listing) -> tuple[object, ...]:
    """All that decides what is bought, and who pays."""
    screening = (listing.screen_out_reward, listing.screen_out_places)
    return listing.pk, listing.is_draft, listing.project, listing.places, listing.reward, screening


def plan_top_up(study: Study, *, cohort: str = "", cap: int | None = None) -> Plan:
    """Add the places that the study still lacks, as far as the cap allows."""
    chosen = latest_listing(study, cohort)
    require_open(study)
    if cap is None and not study.spec.recruitment.spending_cap:
        raise BystanderError("Adding places needs a spending cap. Give one, or set recruitment.spending_cap.")
    with Client() as client:
        state = reconcile(study, client)
        require_own(study, state.listings)
        listing = state.listings[state.listings.index(chosen)]
        if listing.is_draft:
            raise BystanderError(f"{listing} is still a draft on Prolific. Publish it first.")
        needed, coming = raters_needed(study, cohort), places_to_come(state, listing)
        halts = pauses(state, listing) + stop(listing) if needed else []
        if needed <= coming and halts:
            lack = f"The study lacks {counted(needed, 'rater')}, and more places would not help."
            raise BystanderError(" ".join([lack, *halts]))
        if needed <= coming:
            raise NothingToDoError(
                f"No places are needed. The study lacks {counted(needed, 'rater')}, and Prolific has "
                f"{counted(coming, 'place')} still to fill."
            )
        if study.spec.recruitment.signed_links:
            require_named_workspace(client, study, listing)
        budget = read_budget(client, study, state.listings, cap)
        added, cost = affordable(client, budget, listing, needed - coming)
        warnings = wallet_warnings(client, study, cost, listing)
    warnings += pauses(state, listing)
    if short := needed - coming - added:
        warnings.append(f"The spending cap leaves the study {counted(short, 'rater')} short.")
    if listing.status not in STILL_RECRUITING:
        warnings.append("This starts the study on Prolific again.")
    target = listing.places + added

    def add(actor: str) -> str:
        with Client() as client:
            if refreshed(client, listing).places != listing.places:
                raise BystanderError("The places on Prolific changed in the meantime. Nothing was done.")
            require_open(study)
            budget_now(client, study, cap).check(cost)
            # A total and not a step, so that a repeat buys nothing more.
            client.send("PATCH", f"/studies/{listing.prolific_id}/", {"total_available_places": target})
            log_purchase(listing, "added places on Prolific", added, cost, actor)
            return f"Added {counted(added, 'place')}. {listing} now has {refreshed(client, listing).places:,}."

    excluded = participants(study, cohort).filter(respondent__standing=Respondent.Standing.EXCLUDED)
    facts = {
        "Excluded, with their place paid for": f"{excluded.filter(WORKED).count():,}",
        "Raters still needed": f"{needed:,}",
        "Places still to fill on Prolific": f"{coming:,}",
        "Places": f"from {listing.places:,} to {target:,}, at {money(study, listing.reward)} each",
    } | budget.facts
    title = f"Add {counted(added, 'place')} to {listing}"
    return Plan(title, facts, add, money(study, cost), warnings=warnings, subject=(listing.pk, target))


def places_to_come(state: Reconciliation, chosen: Listing) -> int:
    """Places that are bought and will still bring a rater."""
    # Someone who has ended here, and not yet told Prolific, is no longer to come.
    ended = {
        match.remote.id
        for match in state.matches
        if match.participant.outcome in PAID_OUTCOMES and match.remote.status in (Status.ACTIVE, Status.UNKNOWN)
    }
    return sum(
        max(0, listing.places - sum(one.status in USING_A_PLACE or one.id in ended for one in listed))
        for listing, listed in state.submissions.items()
        if listing == chosen or (listing.cohort == chosen.cohort and listing.status in STILL_RECRUITING)
    )


def pauses(state: Reconciliation, chosen: Listing) -> list[str]:
    paused = [listing for listing in state.listings if listing.cohort == chosen.cohort and listing.status == "PAUSED"]
    return [why_paused(listing, state.submissions[listing]) for listing in paused]


def stop(listing: Listing) -> list[str]:
    """For a listing with places still to fill, which it has only if it was stopped early."""
    if listing.status in STILL_RECRUITING:
        return []
    return [f"{listing} has stopped recruiting on Prolific. Start it again there, or unlink it and make another."]


def affordable(client: Client, budget: Budget, listing: Listing, wanted: int) -> tuple[int, int]:
    """The most places under the cap, and their cost at the listing's own rates."""
    each = listing.reward * markup_of(client, listing)
    places = wanted if wanted * each <= budget.room else max(1, int(max(budget.room, 0) // each))
    cost = ceil(places * each)
    budget.check(cost)
    return places, cost


def log_purchase(listing: Listing, action: str, places: int, cost: int, actor: str) -> None:
    detail = f"{listing}: {counted(places, 'place')} for {money(listing.study, cost)}, fees included"
    AuditEntry.objects.create(study=listing.study, actor=actor, action=action, detail=detail)
