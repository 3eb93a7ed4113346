"""Approving submissions, and asking for returns. Bystander has no way to reject one."""

from collections import Counter
from collections.abc import Collection

from annotation import limits
from annotation.errors import BystanderError, counted
from annotation.models import AuditEntry, Respondent, Study
from annotation.questions.spelling import storable
from surveys.models import Submission
from surveys.prolific.api_replies import Status
from surveys.prolific.client import Client, split_into_calls
from surveys.prolific.errors import ProlificError
from surveys.prolific.listings import require_own_listings
from surveys.prolific.paying.amounts import money
from surveys.prolific.paying.costs import with_fees
from surveys.prolific.plans import ActionPlan, NothingToDoError, require_as_planned
from surveys.prolific.reconciling import MatchedSubmission, Reconciliation, reconcile, require_submissions
from surveys.recruitment.payments import Payment, count_payments, find_participants, to_pay

MOST_IN_ONE_CALL = 1_000


def named_matches(study: Study, reconciled: Reconciliation, labels: Collection[str]) -> list[MatchedSubmission]:
    matches = {match.participant: match for match in reconciled.matches}
    participants = find_participants(study, labels)
    require_submissions(participants, matches)
    return [matches[participant] for participant in participants]


def plan_approval(study: Study, *, labels: Collection[str] = ()) -> ActionPlan:
    """Plans to approve everyone who did the work and awaits review, excluded or not, or else those named."""
    with Client() as client:
        reconciled = reconcile(study, client)
        require_own_listings(study, reconciled.listings)
        chosen = due_for_approval(study, reconciled, labels)
        if not chosen:
            raise NothingToDoError(
                " ".join(["No submission is due for approval.", *notes_on_manual_review(study, reconciled)])
            )
        by_listing = Counter(match.listing for match in chosen)
        cost = sum(with_fees(client, listing, listing.reward * count) for listing, count in by_listing.items())

    def approve(actor: str) -> str:
        require_as_planned([match.participant for match in chosen])
        with Client() as client:
            for batch in split_into_calls([match.remote.id for match in chosen], MOST_IN_ONE_CALL):
                client.send("POST", "/submissions/bulk-approve/", {"submission_ids": batch})  # a repeat is ignored
                detail = counted(len(batch), "submission")
                AuditEntry.objects.create(study=study, actor=actor, action="approved on Prolific", detail=detail)
            return confirm_approval(study, client, {match.remote.id for match in chosen})

    excluded = sum(match.participant.respondent.standing == Respondent.Standing.EXCLUDED for match in chosen)
    facts = {
        "Rewards": money(study, sum(match.listing.reward for match in chosen)),
        "Excluded from the analysis, and paid all the same": f"{excluded:,}",
        "Paid from": "the money set aside for the study's places",
    }
    title = f"Approve {counted(len(chosen), 'submission')}"
    warnings = ["An approval cannot be undone.", *notes_on_manual_review(study, reconciled)]
    subject = sorted(match.participant.pk for match in chosen)
    return ActionPlan(title, facts, approve, money(study, cost), warnings=warnings, subject=subject)


def due_for_approval(study: Study, reconciled: Reconciliation, labels: Collection[str]) -> list[MatchedSubmission]:
    if labels:
        matches = named_matches(study, reconciled, labels)
        for match in matches:
            if match.participant.payment == Payment.WITHHELD:
                raise BystanderError(f"The pay of {match.participant} is withheld. Mark it as unpaid first.")
    else:
        owed = set(to_pay(study))
        matches = [
            match for match in reconciled.matches if match.participant in owed and not match.remote.return_requested
        ]
    return [match for match in matches if match.remote.status == Status.AWAITING_REVIEW]


def notes_on_manual_review(study: Study, reconciled: Reconciliation) -> list[str]:
    counts = {
        "Participants to check, where Prolific's record and ours differ": count_payments(study)["to_check"],
        "Submissions that match nobody here, to review on Prolific": len(reconciled.strays),
    }
    return [f"{text}: {count:,}." for text, count in counts.items() if count]


def confirm_approval(study: Study, client: Client, sent: set[str]) -> str:
    """Says how many approvals Prolific shows. It approves in its own time, and nobody counts as paid until then."""
    try:
        matches = reconcile(study, client).matches
    except ProlificError:
        matches = []
    done = sum(match.remote.id in sent and match.remote.status == Status.APPROVED for match in matches)
    if done == len(sent):
        return f"Approved {counted(done, 'submission')}."
    return f"Prolific took {counted(len(sent), 'approval')}, and has confirmed {done:,}. Reconcile in a few minutes."


def plan_return_request(study: Study, *, labels: Collection[str], reason: str) -> ActionPlan:
    reason = storable(reason).strip()
    if not 0 < len(reason) <= limits.ANSWER_CHARACTERS:
        raise BystanderError(f"Give a reason of up to {limits.ANSWER_CHARACTERS:,} characters. The rater reads it.")
    reconciled = reconcile(study)
    require_own_listings(study, reconciled.listings)
    chosen = [
        match
        for match in named_matches(study, reconciled, labels)
        if match.remote.status in (Status.ACTIVE, Status.AWAITING_REVIEW) and not match.remote.return_requested
    ]
    if not chosen:
        raise NothingToDoError("Nobody named has an open submission that they have not been asked to return.")

    def ask(actor: str) -> str:
        require_as_planned([match.participant for match in chosen])
        with Client() as client:
            for match in chosen:
                path = f"/submissions/{match.remote.id}/request-return/"
                pk = match.participant.pk
                client.send("POST", path, {"request_return_reasons": [reason]}, is_repeatable=False)
                Submission.objects.filter(pk=pk).update(is_asked_to_return=True)
                action = "asked to return"
                AuditEntry.objects.create(study=study, respondent_id=pk, actor=actor, action=action, detail=reason)
        return f"Asked {counted(len(chosen), 'rater')} to return. Give them 7 days to reply."

    facts = {"Raters": ", ".join(str(match.participant) for match in chosen), "They will read": reason}
    return ActionPlan(f"Ask {counted(len(chosen), 'rater')} to return", facts, ask, subject=facts)
