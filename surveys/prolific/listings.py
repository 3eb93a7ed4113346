"""The studies on Prolific that send raters to one of ours."""

import re
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.urls import reverse

from annotation.errors import BystanderError, quote, suggest
from annotation.models import AuditEntry, Study
from annotation.spec.recruitment import PROLIFIC_ID_PATTERN
from surveys.models import Listing, Submission
from surveys.prolific.api_replies import RemoteStudy
from surveys.prolific.client import Client
from surveys.prolific.signed_links import leads_to

PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".test", ".invalid")


def require_public_address() -> None:
    address = urlsplit(settings.PUBLIC_URL)
    if address.scheme != "https" or not is_public((address.hostname or "").rstrip(".")):
        raise BystanderError(
            "Prolific needs a public HTTPS address for this server. "
            "Set BYSTANDER_PUBLIC_URL to one, such as https://study.example.org."
        )


def is_public(host: str) -> bool:
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith(PRIVATE_ENDINGS)


def require_prolific(study: Study) -> None:
    if study.is_simulation:
        raise BystanderError(f"{quote(study.slug)} is a simulation, and recruits nobody.")
    if study.spec.recruitment.source != "prolific":
        raise BystanderError(f"{quote(study.slug)} does not recruit on Prolific. Its file needs source: prolific.")


def check_cohort(study: Study, cohort: str) -> None:
    cohorts = study.spec.cohorts
    if cohorts and not cohort:
        raise BystanderError(f"Each cohort has its own study on Prolific. Name one of: {', '.join(cohorts)}.")
    if cohort and cohort not in cohorts:
        raise BystanderError(f"The study has no cohort {quote(cohort)}.{suggest(cohort, cohorts)}")


def check_id(text: str, kind: str) -> None:
    if not re.fullmatch(PROLIFIC_ID_PATTERN, text):
        raise BystanderError(
            f"{quote(text)} is not the id of a {kind}. Give the 24 letters and digits from its address on Prolific."
        )


def all_listings(study: Study) -> list[Listing]:
    """The study's listings, of which it must have one.

    Those who came from Prolific are still checked and paid after the study has turned to another source.
    """
    listings = list(study.listings.all())
    if listings:
        return listings
    require_prolific(study)
    raise BystanderError(f"{quote(study.slug)} has no study on Prolific yet. Make a draft, or link one that you made.")


def latest_listing(study: Study, cohort: str) -> Listing:
    check_cohort(study, cohort)
    listings = [listing for listing in all_listings(study) if listing.cohort == cohort]
    if listings:
        return listings[-1]
    raise BystanderError(f"The cohort {quote(cohort)} has no study on Prolific yet.")


def store_listing(study: Study, cohort: str, remote: RemoteStudy) -> Listing:
    facts = {
        "status": remote.status,
        "places": remote.total_available_places,
        "reward": remote.reward,
        "cohort": cohort,
        "address": remote.external_study_url,
        "project": remote.project or "",
        "screen_out_reward": remote.screen_out.fixed_screen_out_reward,
        "screen_out_places": remote.screen_out.slots,
    }
    listing, _ = study.listings.update_or_create(prolific_id=remote.id, defaults=facts)
    return listing


def refresh_listing(client: Client, listing: Listing) -> Listing:
    """Reads the listing again from Prolific, where it may have been edited, and stores it."""
    return store_listing(listing.study, listing.cohort, client.get(f"/studies/{listing.prolific_id}/", RemoteStudy))


def require_own_listings(study: Study, listings: Iterable[Listing]) -> None:
    """Refuses listings that send their raters to another study.

    A copy that was restored under another slug has the original's listings, and must not pay its raters again.
    """
    entry = reverse("entry", args=[study.slug]).rstrip("/")
    if any(urlsplit(listing.address).path.rstrip("/") != entry for listing in listings):
        raise BystanderError("The study on Prolific sends its raters to another study. Spend from that one, or unlink.")


def link_listing(study: Study, prolific_id: str, *, actor: str) -> str:
    """Adopt a study that was made on Prolific's own pages."""
    require_prolific(study)
    check_id(prolific_id, "study")
    with Client() as client:
        remote = client.get(f"/studies/{prolific_id}/", RemoteStudy)
    # The token reaches every study of its account, and an owner here may pay only for their own.
    if not leads_to(study, remote.external_study_url):
        raise BystanderError("That study on Prolific does not send its raters here. Give it this study's link first.")
    cohort = parse_qs(urlsplit(remote.external_study_url).query).get("cohort", [""])[0]
    check_cohort(study, cohort)
    listing = store_listing(study, cohort, remote)
    AuditEntry.objects.create(study=study, actor=actor, action="linked to Prolific", detail=cohort)
    if study.spec.completion.code not in [entry.code for entry in remote.completion_codes]:
        return f"Linked {listing}. Prolific does not know its completion code, {study.spec.completion.code}: add it."
    return f"Linked {listing} to its study on Prolific."


def unlink_listing(study: Study, prolific_id: str, *, actor: str) -> str:
    check_id(prolific_id, "study")
    listing = study.listings.filter(prolific_id=prolific_id).first()
    if not listing:
        raise BystanderError(f"{quote(study.slug)} is not linked to that study on Prolific.")
    listing.delete()
    Submission.objects.filter(participant__study=study, status=Submission.Status.MISSING).delete()
    AuditEntry.objects.create(study=study, actor=actor, action="unlinked from Prolific")
    lost = "" if listing.is_draft else " Its places no longer count towards the spending cap, and returns go unnoticed."
    return f"Unlinked. Nothing changed on Prolific.{lost}"
