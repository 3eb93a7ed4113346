"""A rater's pages after consent."""

from typing import Any

from django.dispatch import Signal
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from annotation.models import Study
from annotation.spec import HoneypotCheck
from surveys.forms import PageForm
from surveys.leaving import withdraw
from surveys.models import Participant
from surveys.pages import Step, current_step, name_of
from surveys.platforms import Arrival
from surveys.steps import may_continue, skip, skips_left, submit
from surveys.views.guard import rater_view, refusal, speak
from surveys.views.notices import notice, way_out

# Sent with `request`, `participant` and `step` before an item's questions are shown or stored. A receiver that
# returns a response puts a page of its own first, for as long as it does so.
item_reached = Signal()

LONG_ITEM_CHARACTERS = 280  # more would cover a phone's screen if it stayed in view


def participant_at(slug: str, token: str) -> tuple[Participant, Study]:
    """With their study in their language."""
    participants = Participant.objects.select_related("study", "respondent")
    participant = get_object_or_404(participants, token=token, study__slug=slug)
    return participant, speak(participant.study, participant.language)


@rater_view
def step(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    participant, study = participant_at(slug, token)
    if refused := refusal(request, study):
        return refused
    if participant.outcome or participant.respondent.has_left:
        return redirect(participant) if request.method == "POST" else last_page(request, study, participant)
    if not may_continue(participant, timezone.now()):
        return notice(request, study, Study.State.CLOSED, arrival_of(participant), links=links_of(participant))
    if request.method != "POST":
        current = current_step(participant)
        return interlude(request, participant, current) or show_step(request, study, participant, current)
    named, names = request.POST.get("_step"), [name_of(page) for page in participant.pages]
    if named in names[: participant.steps_done]:
        return redirect(participant)
    if named != names[participant.steps_done]:
        return notice(request, study, "wrong_page", way_on=request.path, status=400)
    return take_step(request, study, participant, current_step(participant))


def take_step(request: HttpRequest, study: Study, participant: Participant, current: Step) -> HttpResponse:
    if "_skip" in request.POST:
        if not current.item or skips_left(participant) <= 0:
            return notice(request, study, "no_skip", way_on=request.path, status=400)
        skip(participant, current, timezone.now())
        return redirect(participant)
    if response := interlude(request, participant, current):
        return response
    form = form_of(current, request.POST)
    if form.errors:
        return show_step(request, study, participant, current, form)
    traps = [check.key for check in study.spec.checks_of(HoneypotCheck) if request.POST.get(check.key)]
    submit(participant, current, form.answers, timezone.now(), traps)
    return redirect(participant)


def interlude(request: HttpRequest, participant: Participant, current: Step) -> HttpResponse | None:
    replies = (
        item_reached.send(Participant, request=request, participant=participant, step=current) if current.item else []
    )
    return next((response for _, response in replies if response), None)


def form_of(current: Step, posted: QueryDict | None = None) -> PageForm:
    return PageForm(current.sections, current.item.piped_values if current.item else {}, posted)


def step_context(study: Study, current: Step, form: PageForm | None = None) -> dict[str, Any]:
    text = current.item.text if current.item else ""
    return {
        "study": study,
        "step": current,
        "form": form or form_of(current),
        "hidden": {"_step": current.name},
        "traps": study.spec.checks_of(HoneypotCheck),
        "is_long": len(text) + 40 * text.count("\n") > LONG_ITEM_CHARACTERS,
    }


def show_step(
    request: HttpRequest, study: Study, participant: Participant, current: Step, form: PageForm | None = None
) -> HttpResponse:
    context = step_context(study, current, form) | ways_out(participant, current)
    return render(request, f"rater/{current.kind}.html", context)


def ways_out(participant: Participant, current: Step) -> dict[str, Any]:
    previous = participant.pages[participant.steps_done - 1] if participant.steps_done else {}
    return links_of(participant) | {
        "can_skip": current.item and skips_left(participant) > 0,
        "has_skipped": previous.get("kind") == "item" and previous.get("is_replaced"),
    }


def arrival_of(participant: Participant) -> Arrival:
    return Arrival(participant.platform, participant.external_id)


def links_of(participant: Participant) -> dict[str, Any]:
    can_withdraw = participant.outcome != Participant.Outcome.WITHDREW
    return {"withdraw_url": can_withdraw and reverse("withdraw", args=[participant.study.slug, participant.token])}


def last_page(request: HttpRequest, study: Study, participant: Participant) -> HttpResponse:
    arrival, links = arrival_of(participant), links_of(participant)
    if participant.respondent.has_left and participant.outcome != Participant.Outcome.WITHDREW:
        return notice(request, study, "returned", links=links)
    if participant.outcome != Participant.Outcome.COMPLETED:
        return notice(request, study, participant.outcome, arrival, links=links)
    return render(request, "rater/done.html", {"study": study} | way_out(study, participant.outcome, arrival) | links)


@rater_view
def withdrawal(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    participant, study = participant_at(slug, token)
    if refused := refusal(request, study):
        return refused
    if request.method == "POST":
        withdraw(participant)
    if participant.outcome == Participant.Outcome.WITHDREW:
        return redirect(participant)
    return render(request, "rater/withdraw.html", {"study": study, "way_on": participant.get_absolute_url()})
