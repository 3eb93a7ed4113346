"""Buying places: publishing a draft, and adding places for raters who were excluded."""

from math import ceil

from django.utils import timezone

from annotation.errors import BystanderError, counted
from annotation.models import AuditEntry, Respondent, Study
from surveys.allocation.forecast import raters_needed
from surveys.fieldwork.progress import participants
from surveys.models import Listing
from surveys.privacy.erasure import identifiers_are_due
from surveys.prolific.api_replies import Status
from surveys.prolific.client import Client
from surveys.prolific.listings import (
    all_listings,
    latest_listing,
    refresh_listing,
    require_own_listings,
    require_prolific,
    require_public_address,
)
from surveys.prolific.paying.amounts import money
from surveys.prolific.paying.costs import SpendingBudget, budget_now, full_cost, markup_of, read_budget, wallet_warnings
from surveys.prolific.paying.workspaces import require_named_workspace
from surveys.prolific.plans import ActionPlan, NothingToDoError
from surveys.prolific.reconciling import Reconciliation, reconcile
from surveys.prolific.screening import pays_for_screening, unpaid_screening_warning, why_paused
from surveys.recruitment.payments import PAID_OUTCOMES, WORKED

USING_A_PLACE = (Status.APPROVED, Status.PARTIALLY_APPROVED, Status.AWAITING_REVIEW)
STILL_RECRUITING = ("SCHEDULED", "PUBLISHING", "ACTIVE", "PAUSED")


def require_open(study: Study) -> None:
    """Refuses to buy a place for a rater who would be turned away."""
    study.refresh_from_db(fields=["state", "spec_json"])
    require_prolific(study)
    if identifiers_are_due(study, timezone.now()):
        raise BystanderError("The date in delete_identifiers_on has come, so raters would be turned away.")
    if study.state != Study.State.OPEN:
        raise BystanderError("The study is not open, so raters would be turned away. Open it first.")


def plan_publishing(study: Study, *, cohort: str = "", cap: int | None = None) -> ActionPlan:
    chosen = latest_listing(study, cohort)
    require_public_address()
    require_open(study)
    with Client() as client:
        listings = [refresh_listing(client, stored) for stored in all_listings(study)]
        require_own_listings(study, listings)
        listing = listings[listings.index(chosen)]
        if not listing.is_draft:
            raise NothingToDoError(f"{listing} is published already: it is {listing.status.lower()} on Prolific.")
        require_named_workspace(client, study, listing)
        cost = full_cost(client, listing)
        budget = read_budget(client, study, listings, cap)
        budget.check(cost)
        warnings = wallet_warnings(client, study, cost)
    needed = raters_needed(study, cohort)
    if listing.places > needed:
        warnings.append(f"The study needs only {counted(needed, 'more rater')}. The rest may be turned away.")
    screening = unpaid_screening_warning(study, is_paid=pays_for_screening(study, [listing]))
    if screening:
        warnings.append(screening)

    def publish(actor: str) -> str:
        with Client() as client:
            if terms_of(refresh_listing(client, listing)) != terms_of(listing):
                raise BystanderError("The study changed on Prolific in the meantime. Nothing was done.")
            require_open(study)
            budget_now(client, study, cap).check(cost)
            client.send(
                "POST", f"/studies/{listing.prolific_id}/transition/", {"action": "PUBLISH"}, is_repeatable=False
            )
            log_purchase(listing, "published on Prolific", listing.places, cost, actor)
            return f"Published. {listing} is {refresh_listing(client, listing).status.lower()} on Prolific."

    facts = {"Places": f"{listing.places:,}", "Reward": money(study, listing.reward)} | budget.facts
    return ActionPlan(
        f"Publish {listing}", facts, publish, money(study, cost), warnings=warnings, subject=terms_of(listing)
    )


def terms_of(listing: Listing) -> tuple[object, ...]:
    """All that decides what is bought, and who pays."""
    screening = (listing.screen_out_reward, listing.screen_out_places)
    return listing.pk, listing.is_draft, listing.project, listing.places, listing.reward, screening


def plan_top_up(study: Study, *, cohort: str = "", cap: int | None = None) -> ActionPlan:
    """Add the places that the study still lacks, as far as the cap allows."""
    chosen = latest_listing(study, cohort)
    require_open(study)
    if cap is None and not study.spec.recruitment.spending_cap:
        raise BystanderError("Adding places needs a spending cap. Give one, or set recruitment.spending_cap.")
    with Client() as client:
        reconciled = reconcile(study, client)
        require_own_listings(study, reconciled.listings)
        listing = reconciled.listings[reconciled.listings.index(chosen)]
        if listing.is_draft:
            raise BystanderError(f"{listing} is still a draft on Prolific. Publish it first.")
        needed, coming = raters_needed(study, cohort), places_to_come(reconciled, listing)
        halts = pause_warnings(reconciled, listing) + stop_warnings(listing) if needed else []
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
        budget = read_budget(client, study, reconciled.listings, cap)
        added, cost = affordable_places(client, budget, listing, needed - coming)
        warnings = wallet_warnings(client, study, cost, listing)
    warnings += pause_warnings(reconciled, listing)
    short = needed - coming - added
    if short:
        warnings.append(f"The spending cap leaves the study {counted(short, 'rater')} short.")
    if listing.status not in STILL_RECRUITING:
        warnings.append("This starts the study on Prolific again.")
    target = listing.places + added

    def add(actor: str) -> str:
        with Client() as client:
            if refresh_listing(client, listing).places != listing.places:
                raise BystanderError("The places on Prolific changed in the meantime. Nothing was done.")
            require_open(study)
            budget_now(client, study, cap).check(cost)
            # A total and not a step, so that a repeat buys nothing more.
            client.send("PATCH", f"/studies/{listing.prolific_id}/", {"total_available_places": target})
            log_purchase(listing, "added places on Prolific", added, cost, actor)
            return f"Added {counted(added, 'place')}. {listing} now has {refresh_listing(client, listing).places:,}."

    excluded = participants(study, cohort).filter(respondent__standing=Respondent.Standing.EXCLUDED)
    facts = {
        "Excluded, with their place paid for": f"{excluded.filter(WORKED).count():,}",
        "Raters still needed": f"{needed:,}",
        "Places still to fill on Prolific": f"{coming:,}",
        "Places": f"from {listing.places:,} to {target:,}, at {money(study, listing.reward)} each",
    } | budget.facts
    title = f"Add {counted(added, 'place')} to {listing}"
    return ActionPlan(title, facts, add, money(study, cost), warnings=warnings, subject=(listing.pk, target))


def places_to_come(reconciled: Reconciliation, chosen: Listing) -> int:
    """Places that are bought and will still bring a rater."""
    # Someone who has ended here, and not yet told Prolific, is no longer to come.
    ended = {
        match.remote.id
        for match in reconciled.matches
        if match.participant.outcome in PAID_OUTCOMES and match.remote.status in (Status.ACTIVE, Status.UNKNOWN)
    }
    to_come = 0
    for listing, listed in reconciled.submissions.items():
        if listing == chosen or (listing.cohort == chosen.cohort and listing.status in STILL_RECRUITING):
            used = sum(remote.status in USING_A_PLACE or remote.id in ended for remote in listed)
            to_come += max(0, listing.places - used)
    return to_come


def pause_warnings(reconciled: Reconciliation, chosen: Listing) -> list[str]:
    paused = [
        listing for listing in reconciled.listings if listing.cohort == chosen.cohort and listing.status == "PAUSED"
    ]
    return [why_paused(listing, reconciled.submissions[listing]) for listing in paused]


def stop_warnings(listing: Listing) -> list[str]:
    """Warns if a listing that has places still to fill is not recruiting, which means that it was stopped early."""
    if listing.status in STILL_RECRUITING:
        return []
    return [f"{listing} has stopped recruiting on Prolific. Start it again there, or unlink it and make another."]


def affordable_places(client: Client, budget: SpendingBudget, listing: Listing, wanted: int) -> tuple[int, int]:
    """The most places under the cap, and their cost at the listing's own rates."""
    price = listing.reward * markup_of(client, listing)
    places = wanted
    if wanted * price > budget.room:
        within_cap = int(max(budget.room, 0) // price)
        places = max(1, within_cap)  # with room for none, the check below refuses one
    cost = ceil(places * price)
    budget.check(cost)
    return places, cost


def log_purchase(listing: Listing, action: str, places: int, cost: int, actor: str) -> None:
    detail = f"{listing}: {counted(places, 'place')} for {money(listing.study, cost)}, fees included"
    AuditEntry.objects.create(study=listing.study, actor=actor, action=action, detail=detail)
