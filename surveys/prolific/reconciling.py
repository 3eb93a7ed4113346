"""Reading submissions, and bringing our records into line with them.

A submission is matched by the person's id, because the submission id in an entry link can be edited, and two people
can arrive with the same one. No id is copied from Prolific, so an erased one cannot come back.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone

from annotation.errors import counted
from annotation.models import Study
from annotation.studies.lifecycle import lock_study
from surveys.fieldwork.progress import participants
from surveys.models import Listing, Participant, Submission
from surveys.privacy.erasure import erase_due_identifiers, mark_returned, time_out
from surveys.prolific.client import Client
from surveys.prolific.listings import all_listings, refreshed
from surveys.prolific.profiles import forget_profile
from surveys.prolific.shapes import RemoteSubmission, Status
from surveys.recruitment.payments import Payment, set_payment

ACTOR = "Prolific"
PAID_STATUSES = (Status.APPROVED, Status.PARTIALLY_APPROVED, Status.SCREENED_OUT)


@dataclass(frozen=True)
class Match:
    participant: Participant
    remote: RemoteSubmission
    listing: Listing


@dataclass
class Reconciliation:
    submissions: dict[Listing, list[RemoteSubmission]]
    matches: list[Match] = field(default_factory=list)
    strays: list[RemoteSubmission] = field(default_factory=list)  # they await review, and match nobody here

    @property
    def listings(self) -> list[Listing]:
        return list(self.submissions)

    def __str__(self) -> str:
        counts = Counter(one.status for listed in self.submissions.values() for one in listed)
        by_status = ", ".join(f"{counts[status]:,} {status.label.lower()}" for status in Status if counts[status])
        return f"Read {counted(counts.total(), 'submission')}{': ' if counts else ''}{by_status}."


def reconcile(study: Study, client: Client | None = None) -> Reconciliation:
    """Every page is read before anything changes, so half a list is never taken for the whole."""
    listings = all_listings(study)
    if client is None:
        with Client() as own:
            return reconcile(study, own)
    people = identified(study)  # before the lists, or a newcomer would seem to have no submission
    listings = [refreshed(client, listing) for listing in listings]
    result = Reconciliation({listing: read_submissions(client, listing) for listing in listings})
    counting = deciding(one for listed in result.submissions.values() for one in listed)
    known = identified(study)
    for listing, listed in result.submissions.items():
        mine = [one for one in listed if counting[one.person] is one]
        result.matches += [Match(known[one.person], one, listing) for one in mine if one.person in known]
        strays = [one for one in mine if one.person not in known and one.status == Status.AWAITING_REVIEW]
        result.strays += strays
        study.listings.filter(pk=listing.pk).update(strays=len(strays), checked_at=timezone.now(), is_stale=False)
    for match in result.matches:
        apply_submission(match.participant, match.remote)
    cohorts = {listing.cohort for listing in listings}
    for person, participant in people.items():
        is_new = not hasattr(participant, "submission")
        if is_new and person not in counting and participant.respondent.cohort in cohorts:
            note_missing(participant)
    return result


@transaction.atomic
def note_missing(participant: Participant) -> None:
    lock_study(participant.study)
    if Participant.objects.filter(pk=participant.pk).exists():  # or they were erased while the lists were read
        Submission.objects.get_or_create(participant=participant, defaults={"status": Status.MISSING})


def identified(study: Study) -> dict[str, Participant]:
    erase_due_identifiers(study)
    known = participants(study).exclude(external_id="").select_related("respondent", "submission")
    return {participant.external_id: participant for participant in known}


def read_submissions(client: Client, listing: Listing) -> list[RemoteSubmission]:
    # Without `study`, Prolific has been seen to list the whole account's submissions.
    path = f"/submissions/?study={listing.prolific_id}&page_size=100&ordering=started_at"
    return list({one.id: one for one in client.each(path, RemoteSubmission)}.values())


def deciding(submissions: Iterable[RemoteSubmission]) -> dict[str, RemoteSubmission]:
    """By person. Someone who returned one submission and finished another has finished."""
    return {one.person: one for one in sorted(submissions, key=lambda one: -Status.values.index(one.status))}


def apply_submission(participant: Participant, remote: RemoteSubmission) -> None:
    """Only a change is acted on, so a repeat writes nothing and undoes no admin's decision."""
    study, stored = participant.study, getattr(participant, "submission", None)
    expected = study.spec.completion.exit_for(participant.outcome).code
    facts = {
        "status": remote.status,
        "has_wrong_code": remote.status == Status.AWAITING_REVIEW and (remote.code or "").strip() != expected,
        "is_asked_to_return": remote.return_requested is not None,
    }
    if stored and all(getattr(stored, name) == value for name, value in facts.items()):
        return
    with transaction.atomic():
        lock_study(study)
        if not study.participants.filter(pk=participant.pk, external_id=remote.person).exists():
            return  # erased since it was read
        participant.refresh_from_db()
        before = Submission.objects.filter(pk=participant.pk).values_list("status", flat=True).first()
        Submission.objects.update_or_create(participant=participant, defaults=facts)
        if before != remote.status:
            act_on_status(participant, remote.status)
            participant.refresh_from_db(fields=["payment"])


def act_on_status(participant: Participant, status: Status) -> None:
    study, reason = participant.study, f"{status.label.capitalize()} on Prolific"
    if status == Status.RETURNED:
        mark_returned(participant, actor=ACTOR)  # first, so that rows are locked in the order that a page locks them
        forget_profile(participant.respondent)
    elif status in (Status.TIMED_OUT, Status.REJECTED) and not participant.outcome:
        time_out(participant)
    if status in PAID_STATUSES:
        set_payment(study, [participant], Payment.PAID, actor=ACTOR, reason=reason)
    elif status == Status.REJECTED:
        set_payment(study, [participant], Payment.WITHHELD, actor=ACTOR, reason=reason)
