"""Reading submissions, and bringing our records into line with them.

A submission is matched by the person's id, because the submission id in an entry link can be edited, and two people
can arrive with the same one. No id is copied from Prolific, so an erased one cannot come back.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain

from django.db import transaction
from django.utils import timezone

from annotation.errors import BystanderError, counted
from annotation.models import Study
from annotation.studies.lifecycle import lock_study
from surveys.fieldwork.progress import participants
from surveys.models import Listing, Participant, Submission
from surveys.privacy.erasure import erase_due_identifiers, mark_returned, time_out
from surveys.prolific.api_replies import RemoteSubmission, Status
from surveys.prolific.client import Client
from surveys.prolific.listings import all_listings, refresh_listing
from surveys.prolific.profiles import forget_profile
from surveys.recruitment.payments import Payment, set_payment

ACTOR = "Prolific"
PAID_STATUSES = (Status.APPROVED, Status.PARTIALLY_APPROVED, Status.SCREENED_OUT)


@dataclass(frozen=True)
class MatchedSubmission:
    """A participant, with their submission on Prolific."""

    participant: Participant
    remote: RemoteSubmission
    listing: Listing


@dataclass
class Reconciliation:
    submissions: dict[Listing, list[RemoteSubmission]]
    matches: list[MatchedSubmission] = field(default_factory=list)
    strays: list[RemoteSubmission] = field(default_factory=list)  # they await review, and match nobody here

    @property
    def listings(self) -> list[Listing]:
        return list(self.submissions)

    def __str__(self) -> str:
        counts = Counter(remote.status for remote in chain.from_iterable(self.submissions.values()))
        by_status = ", ".join(f"{counts[status]:,} {status.label.lower()}" for status in Status if counts[status])
        return f"Read {counted(counts.total(), 'submission')}{': ' if counts else ''}{by_status}."


def reconcile(study: Study, client: Client | None = None) -> Reconciliation:
    """Reads the study's submissions from Prolific, and acts on each status that has changed.

    Every page is read before anything changes, so half a list is never taken for the whole.
    """
    listings = all_listings(study)
    if client is None:
        with Client() as own:
            return reconcile(study, own)
    people = participants_by_platform_id(study)  # before the lists, or a newcomer would seem to have no submission
    listings = [refresh_listing(client, listing) for listing in listings]
    result = Reconciliation({listing: read_submissions(client, listing) for listing in listings})
    counting = deciding_submissions(chain.from_iterable(result.submissions.values()))
    known = participants_by_platform_id(study)
    for listing, listed in result.submissions.items():
        strays = []
        for remote in listed:
            if counting[remote.person] is not remote:
                continue
            if remote.person in known:
                result.matches.append(MatchedSubmission(known[remote.person], remote, listing))
            elif remote.status == Status.AWAITING_REVIEW:
                strays.append(remote)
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


def require_submissions(people: list[Participant], known: Collection[Participant]) -> None:
    for participant in people:
        if participant not in known:
            raise BystanderError(f"Prolific has no submission from {participant}.")


@transaction.atomic
def note_missing(participant: Participant) -> None:
    lock_study(participant.study)
    if Participant.objects.filter(pk=participant.pk).exists():  # or they were erased while the lists were read
        Submission.objects.get_or_create(participant=participant, defaults={"status": Status.MISSING})


def participants_by_platform_id(study: Study) -> dict[str, Participant]:
    erase_due_identifiers(study)
    known = participants(study).exclude(external_id="").select_related("respondent", "submission")
    return {participant.external_id: participant for participant in known}


def read_submissions(client: Client, listing: Listing) -> list[RemoteSubmission]:
    # Without `study`, Prolific has been seen to list the whole account's submissions.
    path = f"/submissions/?study={listing.prolific_id}&page_size=100&ordering=started_at"
    by_id = {remote.id: remote for remote in client.each(path, RemoteSubmission)}
    return list(by_id.values())


def deciding_submissions(submissions: Iterable[RemoteSubmission]) -> dict[str, RemoteSubmission]:
    """The submission that counts, by person. Someone who returned one and finished another has finished."""
    weakest_first = sorted(submissions, key=lambda remote: -Status.values.index(remote.status))
    return {remote.person: remote for remote in weakest_first}


def apply_submission(participant: Participant, remote: RemoteSubmission) -> None:
    """Stores what Prolific says of a participant.

    Only a change is acted on, so a repeat writes nothing and undoes no admin's decision.
    """
    study = participant.study
    stored = getattr(participant, "submission", None)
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
    study = participant.study
    reason = f"{status.label.capitalize()} on Prolific"
    if status == Status.RETURNED:
        mark_returned(participant, actor=ACTOR)  # first, so that rows are locked in the order that a page locks them
        forget_profile(participant.respondent)
    elif status in (Status.TIMED_OUT, Status.REJECTED) and not participant.outcome:
        time_out(participant)
    if status in PAID_STATUSES:
        set_payment(study, [participant], Payment.PAID, actor=ACTOR, reason=reason)
    elif status == Status.REJECTED:
        set_payment(study, [participant], Payment.WITHHELD, actor=ACTOR, reason=reason)
