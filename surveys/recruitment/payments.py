"""Who is to be paid. Payment is a state of its own: excluding someone from the analysis never changes it."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Case, Count, Q, QuerySet, Value, When
from django.utils import timezone

from annotation import limits
from annotation.db.batches import in_batches
from annotation.errors import BystanderError, quote
from annotation.files.tables.safe_csv import Rows
from annotation.models import AuditEntry, Respondent, Study
from annotation.questions.spelling import storable
from annotation.spec.recruitment import PROLIFIC_ID_PATTERN
from annotation.studies.lifecycle import lock_study
from surveys.fieldwork.progress import participants_with_progress
from surveys.models import Participant, Submission
from surveys.privacy.erasure import erase_due_identifiers

Payment, Status = Participant.Payment, Submission.Status

# Someone whom a failed check stopped is paid too, as a failed check is seldom a ground to refuse.
PAID_OUTCOMES = ("completed", "failed_check")
WORKED = Q(outcome__in=PAID_OUTCOMES, respondent__has_left=False)
UNPAID = Q(payment=Payment.UNPAID)
AWAITING = Q(submission__status=Status.AWAITING_REVIEW)

# What an admin should look at. The first that fits is shown.
CONCERNS = {
    "Prolific gives a status that Bystander does not know, so nothing is done about it.": Q(
        submission__status=Status.UNKNOWN
    ),
    "Prolific has no submission from this id.": WORKED & UNPAID & Q(submission__status=Status.MISSING),
    "Finished here, but timed out on Prolific. Approve it there, or pay a bonus and mark it as paid.": (
        WORKED & UNPAID & Q(submission__status=Status.TIMED_OUT)
    ),
    "Rejected on Prolific, but still in the analysis.": Q(
        submission__status=Status.REJECTED, respondent__standing="included"
    ),
    "Withheld here. Prolific approves it after 21 days unless it is returned or rejected there.": (
        AWAITING & Q(payment=Payment.WITHHELD)
    ),
    "Asked to return the submission, and has not yet.": AWAITING & UNPAID & Q(submission__is_asked_to_return=True),
    "Submitted on Prolific, but did not finish here or withdrew. Approve it, or ask for a return.": (
        AWAITING & UNPAID & ~WORKED
    ),
    "Withdrew after reaching the last page. Decide whether they are to be paid.": (
        UNPAID & Q(outcome="withdrew", finished_at__isnull=False) & ~Q(submission__status=Status.RETURNED)
    ),
    "Finished here, and gave Prolific a wrong code or none. That is no ground to refuse pay.": (
        AWAITING & UNPAID & Q(submission__has_wrong_code=True)
    ),
}
NO_ID = "No id that the platform can pay: a preview, an edited link or an erased id."


def payable(study: Study) -> Q:
    """The condition that the platform knows a participant. A preview or a made-up link brings an id that it refuses."""
    source = study.spec.recruitment.source
    if source == "link":
        return Q(study=study)
    if source != "prolific":
        return ~Q(external_id="")
    well_formed = f"^{PROLIFIC_ID_PATTERN}$"
    looks_real = Q(external_id__regex=well_formed) & (Q(submission_id="") | Q(submission_id__regex=well_formed))
    is_confirmed = Q(submission__isnull=False) & ~Q(submission__status=Status.MISSING)
    return ~Q(external_id="") & (is_confirmed | (Q(submission__isnull=True) & looks_real))


def payment_groups(study: Study) -> dict[str, Q]:
    return {
        "to_pay": WORKED & UNPAID & payable(study),
        "paid": Q(payment=Payment.PAID),
        "withheld": Q(payment=Payment.WITHHELD),
        "to_check": ~Q(concern=""),
    }


def with_concerns(study: Study) -> QuerySet[Participant]:
    """Every participant, with a `concern` that says what an admin should look at, or is empty."""
    rules = CONCERNS | {NO_ID: WORKED & UNPAID & ~payable(study)}
    cases = [When(rule, then=Value(text)) for text, rule in rules.items()]
    concern = Case(*cases, default=Value(""))
    everyone: QuerySet[Participant] = participants_with_progress(study, timezone.now()).annotate(concern=concern)
    return everyone.select_related("respondent", "submission").order_by("pk")


def in_group(study: Study, group: str) -> QuerySet[Participant]:
    return with_concerns(study).filter(payment_groups(study)[group])


def to_pay(study: Study) -> QuerySet[Participant]:
    """Everyone who did the work and is not yet paid, whether included in the analysis or not."""
    return in_group(study, "to_pay")


def concerns(study: Study) -> dict[str, str]:
    """What to check, by pseudonym."""
    return {str(participant): vars(participant)["concern"] for participant in in_group(study, "to_check")}


def count_payments(study: Study) -> dict[str, int]:
    counts = {group: Count("pk", filter=rule) for group, rule in payment_groups(study).items()}
    return with_concerns(study).aggregate(**counts)


def pay_list(study: Study, *, actor: str) -> list[Participant]:
    """Lists who is to be paid, and logs that their ids were seen."""
    erase_due_identifiers(study)
    AuditEntry.objects.create(study=study, actor=actor, action="exported identifiers", detail="the list to pay")
    return list(to_pay(study))


def lines_to_paste(participants: Iterable[Participant]) -> list[str]:
    """Each participant's id on the platform. A plain link may bring none, and then the pseudonym stands in."""
    return [participant.external_id or str(participant) for participant in participants]


def pay_rows(study: Study, participants: Iterable[Participant]) -> Rows:
    recruitment = study.spec.recruitment
    amount, currency = (f"{recruitment.reward:.2f}", recruitment.currency) if recruitment.reward else ("", "")
    yield ("respondent", "external_id", "cohort", "outcome", "standing", "amount", "currency")
    for participant in participants:
        person = participant.respondent
        who = (person.label, participant.external_id, person.cohort)
        yield (*who, participant.outcome, person.standing, amount, currency)


def participants_among(study: Study, labels: Collection[str]) -> list[Participant]:
    found: list[Participant] = []
    for batch in in_batches(set(map(storable, labels))):
        found += study.participants.filter(respondent__label__in=batch).select_related("respondent")
    return sorted(found, key=lambda participant: participant.pk)


def find_participants(study: Study, labels: Collection[str]) -> list[Participant]:
    found = participants_among(study, labels)
    unknown = set(labels) - {participant.respondent.label for participant in found}
    if unknown:
        raise BystanderError(f"The study {quote(study.slug)} has no participant {quote(min(unknown))}.")
    for participant in found:
        if participant.respondent.kind == Respondent.Kind.TRIAL:
            raise BystanderError(f"{participant} is a trial through the platform's preview, and cannot be paid.")
    return found


def bar_to_paying(participant: Participant) -> str:
    """Why a list that was made earlier should not pay them. It completes "rater-… …", or is empty."""
    if participant.payment == Payment.WITHHELD:
        return "has had their pay withheld"
    return "has withdrawn or returned their submission" if participant.respondent.has_left else ""


@transaction.atomic
def set_payment(
    study: Study, participants: Iterable[Participant], payment: str, *, actor: str, reason: str = ""
) -> int:
    """Record a payment state, and say how many it changed. No money moves, and nobody is rejected."""
    reason = storable(reason).strip()
    if payment not in Payment.values:
        raise BystanderError(f"Choose one of: {', '.join(Payment.values)}.")
    if payment == Payment.WITHHELD and not reason:
        raise BystanderError("Give a reason for withholding pay. It goes into the study's log.")
    if len(reason) > limits.ANSWER_CHARACTERS:
        raise BystanderError(f"The reason is over the limit of {limits.ANSWER_CHARACTERS:,} characters.")
    lock_study(study)
    changed = 0
    for participant in participants:
        row = study.participants.filter(pk=participant.pk).exclude(payment=payment)
        if payment != Payment.PAID and row.filter(payment=Payment.PAID, submission__status=Status.APPROVED).exists():
            raise BystanderError(f"Prolific has already paid {participant}, and that cannot be undone.")
        if row.update(payment=payment):
            AuditEntry.objects.create(
                study=study, respondent_id=participant.pk, actor=actor, action=f"marked {payment}", detail=reason
            )
            changed += 1
    return changed
