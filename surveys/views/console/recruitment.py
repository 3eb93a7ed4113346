"""The console's Recruitment tab: links, codes and who to pay, for every source of raters."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotation.console.pages import ConsoleRequest, csv_download, owner_view, page_of, searched, study_view
from annotation.console.stale_forms import require_unchanged
from annotation.errors import BystanderError, counted
from annotation.links import rater_link
from annotation.models import Study
from annotation.spec.platforms import PLATFORMS
from annotation.studies.lifecycle import lock_study
from surveys.allocation.items_in_field import cohorts_of
from surveys.models import Participant, Webhook
from surveys.privacy.erasure import erase_due_identifiers
from surveys.prolific.client import has_token
from surveys.prolific.paying.amounts import money, pence
from surveys.prolific.screening import pays_for_screening, unpaid_screening_warning
from surveys.recruitment import payments
from surveys.views.console.panel import panel_context

GROUPS = {"to_pay": "To pay", "paid": "Paid", "withheld": "Withheld", "to_check": "To check"}
OUTCOMES = {
    "completed": "Finished",
    "failed_check": "Stopped by a check",
    "failed_comprehension": "Did not understand the task",
    "screened_out": "Screened out",
    "no_consent": "Did not consent",
}


@study_view
@require_safe
def recruitment_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    erase_due_identifiers(study)
    if study.spec.is_panel and not study.is_simulation:
        return render(request, "panel/console.html", panel_context(request, study) | payments_panel(request, study))
    context = {"study": study} | links_panel(study) | payments_panel(request, study)
    if study.spec.recruitment.source == "prolific":
        context |= prolific_panel(study)
    return render(request, "recruitment/home.html", context)


def links_panel(study: Study) -> dict[str, Any]:
    """Where raters come from, the link for each cohort, and the way back for each outcome."""
    source = study.spec.recruitment.source
    platform_name = PLATFORMS[source].name if source in PLATFORMS else ""
    links = {cohort: rater_link(study, cohort) for cohort in cohorts_of(study)}
    exits = {label: study.spec.completion.exit_for(outcome) for outcome, label in OUTCOMES.items()}
    return {"source": source, "platform": platform_name, "links": links, "exits": exits}


def payments_panel(request: ConsoleRequest, study: Study) -> dict[str, Any]:
    """The count of each of `GROUPS`, the sum that is owed, and a page of the group that the address names."""
    group = request.GET.get("show", "")
    if group not in GROUPS:
        group = ""
    shown = payments.in_group(study, group) if group else payments.with_concerns(study)
    counts = payments.count_payments(study)
    page = page_of(request, searched(request, shown, "respondent__label"))
    groups = [(key, label, counts[key]) for key, label in GROUPS.items()]
    rows = [(participant, as_marked(participant)) for participant in page]
    return {"group": group, "groups": groups, "owed": sum_owed(study, counts["to_pay"]), "page": page, "rows": rows}


def sum_owed(study: Study, unpaid_raters: int) -> str:
    """Their rewards, in the study's currency. It is empty if nobody is owed, or the study names no reward."""
    reward = study.spec.recruitment.reward
    if not reward or not unpaid_raters:
        return ""
    return money(study, pence(reward) * unpaid_raters)


def prolific_panel(study: Study) -> dict[str, Any]:
    """The study's listings and bonuses on Prolific, and the facts that decide which actions are offered."""
    listings = list(study.listings.all())
    drafts = [listing for listing in listings if listing.is_draft]
    listed_cohorts = {listing.cohort for listing in listings}
    listing_rows = [(listing, money(study, listing.reward)) for listing in listings]
    bonus_rows = [(batch, money(study, batch.total)) for batch in study.bonus_batches.all()]
    return {
        "has_token": has_token(),
        "screening_warning": unpaid_screening_warning(study, is_paid=pays_for_screening(study, listings)),
        "has_webhook": Webhook.objects.exclude(target="").exists(),
        "listings": listing_rows,
        "lacks_listing": not listed_cohorts.issuperset(cohorts_of(study)),
        "has_draft": bool(drafts),
        "is_published": len(drafts) < len(listings),
        "bonuses": bonus_rows,
    }


@owner_view
@require_POST
def mark_payments(request: ConsoleRequest, study: Study) -> HttpResponse:
    # A whole list comes in one field, as a form can hold only so many.
    labels = " ".join(request.POST.getlist("participant")).split()
    payment = request.POST.get("payment", "")
    try:
        if not labels:
            raise BystanderError("Tick at least one participant.")
        with transaction.atomic():
            lock_study(study)
            require_unchanged(request, as_listed(payments.participants_among(study, labels)), "The list to pay")
            participants = payments.find_participants(study, labels)
            reason = request.POST.get("reason", "")
            for participant in participants:
                require_unchanged(request, as_marked(participant), f"The payment of {participant}", participant.pk)
            actor = request.user.get_username()
            changed = payments.set_payment(study, participants, payment, actor=actor, reason=reason)
    except BystanderError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"Marked {counted(changed, 'participant')} as {payment}.")
    return redirect("recruitment", study.slug)


def as_listed(participants: list[Participant]) -> set[str]:
    """Who on a list to pay may be marked as paid. It is no matter if Prolific has confirmed some, or others finish."""
    return {str(participant) for participant in participants if not payments.bar_to_paying(participant)}


def as_marked(participant: Participant) -> list[object]:
    """What an admin sees of a participant's pay, and must see again if it changes before they mark it."""
    return [participant.payment, participant.respondent.has_left]


@owner_view
@require_safe
def pay_list_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    people = payments.pay_list(study, actor=request.user.get_username())
    context = {
        "study": study,
        "source": study.spec.recruitment.source,
        "count": len(people),
        "lines": "\n".join(payments.lines_to_paste(people)),
        "listed": as_listed(people),
        "labels": " ".join(map(str, people)),
    }
    return render(request, "recruitment/pay_list.html", context)


@owner_view
@require_safe
def pay_list_download(request: ConsoleRequest, study: Study) -> HttpResponseBase:
    people = payments.pay_list(study, actor=request.user.get_username())
    return csv_download(payments.pay_rows(study, people), f"{study.slug}-to-pay.csv")
