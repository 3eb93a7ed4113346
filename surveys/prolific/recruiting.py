"""Buying places: publishing a draft, and adding places for raters who were excluded."""

from django.utils import timezone

from annotation.errors import BystanderError, counted
from annotation.models import AuditEntry, Respondent, Study
from surveys.leaving import identifiers_are_due
from surveys.models import Listing
from surveys.payments import PAID_OUTCOMES
from surveys.places import raters_needed
from surveys.prolific.client import Client
from surveys.prolific.costs import Budget, budget_now, cost_of, listing_cost, read_budget, wallet_warnings
from surveys.prolific.listings import (
    all_listings,
    latest_listing,
    refreshed,
    require_own,
    require_prolific,
    require_public_address,
)
from surveys.prolific.money import money
from surveys.prolific.plans import NothingToDoError, Plan
from surveys.prolific.reconciling import Reconciliation, reconcile
from surveys.prolific.shapes import Status

USING_A_PLACE = (Status.APPROVED, Status.PARTIALLY_APPROVED, Status.AWAITING_REVIEW)
STILL_RECRUITING = ("SCHEDULED", "PUBLISHING", "ACTIVE", "PAUSED")


def require_open(study: Study) -> None:
    """No place is bought for a rater who would be turned away."""
    study.refresh_from_db(fields=["state", "spec_json"])
    require_prolific(study)
    if identifiers_are_due(study, timezone.now()):
        raise BystanderError("The date in delete_identifiers_on has come, so raters would be turned away.")
    if study.state != Study.State.OPEN:
        raise BystanderError(
            f"The study is not open, so raters would be turned away. Run: bystander study open {study}"
        )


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
        cost, budget = (
            listing_cost(client, study, listing.reward, listing.places),
            read_budget(client, study, listings, cap),
        )
        budget.check(cost)
        warnings = wallet_warnings(client, study, cost)
    if listing.places > (needed := raters_needed(study, cohort)):
        warnings.append(f"The study needs only {counted(needed, 'more rater')}. The rest may be turned away.")

    def publish(actor: str) -> str:
        with Client() as client:
            now = refreshed(client, listing)
            if (now.is_draft, now.places, now.reward) != (True, listing.places, listing.reward):
                raise BystanderError("The study changed on Prolific in the meantime. Nothing was done.")
            require_open(study)
            budget_now(client, study, cap).check(cost)
            client.send(
                "POST", f"/studies/{listing.prolific_id}/transition/", {"action": "PUBLISH"}, is_repeatable=False
            )
            log_purchase(listing, "published on Prolific", listing.places, cost, actor)
            return f"Published. {listing} is {refreshed(client, listing).status.lower()} on Prolific."

    facts = {"Places": f"{listing.places:,}", "Reward": money(study, listing.reward)} | budget.facts
    subject = (listing.pk, listing.places, listing.reward)
    return Plan(f"Publish {listing}", facts, publish, money(study, cost), warnings=warnings, subject=subject)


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
        if needed <= coming:
            raise NothingToDoError(
                f"No places are needed. The study lacks {counted(needed, 'rater')}, and Prolific has "
                f"{counted(coming, 'place')} still to fill."
            )
        budget = read_budget(client, study, state.listings, cap)
        added, cost = affordable(client, budget, listing, needed - coming)
        warnings = wallet_warnings(client, study, cost)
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

    excluded = study.participants.filter(respondent__cohort=cohort, respondent__standing=Respondent.Standing.EXCLUDED)
    facts = {
        "Excluded so far": f"{excluded.filter(outcome__in=PAID_OUTCOMES, respondent__has_left=False).count():,}",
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


def affordable(client: Client, budget: Budget, listing: Listing, wanted: int) -> tuple[int, int]:
    """The most places under the cap, and their cost. It asks Prolific, whose fees are not ours to guess."""
    before, places = cost_of(client, listing.reward, listing.places), wanted
    while True:
        cost = cost_of(client, listing.reward, listing.places + places) - before
        if cost <= budget.room or places == 1:
            budget.check(cost)
            return places, cost
        places = max(1, min(places - 1, int(places * budget.room / cost) + 1))


def log_purchase(listing: Listing, action: str, places: int, cost: int, actor: str) -> None:
    detail = f"{listing}: {counted(places, 'place')} for {money(listing.study, cost)}, fees included"
    AuditEntry.objects.create(study=listing.study, actor=actor, action=action, detail=detail)
