"""A rater's pages after consent."""

from typing import Any

from django.dispatch import Signal
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from annotation.models import Study
from annotation.spec import HoneypotCheck
from surveys.answers import Reading
from surveys.leaving import withdraw
from surveys.lookups import participant_at
from surveys.models import Participant
from surveys.pages import Step, current_step, name_of
from surveys.platforms import Arrival
from surveys.steps import may_continue, skip, skips_left, submit
from surveys.views.guard import rater_view, refusal, speak
from surveys.views.notices import notice
from surveys.views.showing import show_code, show_step

# Sent with `request`, `participant` and `step` before an item's questions are shown or stored. A receiver that
# returns a response puts a page of its own first, for as long as it does so.
item_reached = Signal()


@rater_view
def step(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    participant, has_left = participant_at(slug, token)
    study = speak(participant.study, participant.language)
    if refused := refusal(request, study):
        return refused
    if participant.outcome or has_left:
        return redirect(participant) if request.method == "POST" else last_page(request, study, participant, has_left)
    if not may_continue(participant, timezone.now()):
        return notice(
            request,
            study,
            Study.State.CLOSED,
            arrival_of(participant),
            links={"withdraw_url": participant.withdrawal_url},
        )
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
    reading = Reading(current.sections, current.item.piped_values if current.item else {}, request.POST)
    if reading.errors:
        return show_step(request, study, participant, current, request.POST)
    traps = [check.key for check in study.spec.checks_of(HoneypotCheck) if request.POST.get(check.key)]
    submit(participant, current, reading.answers, timezone.now(), traps)
    return redirect(participant)


def interlude(request: HttpRequest, participant: Participant, current: Step) -> HttpResponse | None:
    replies: list[tuple[Any, Any]] = (
        item_reached.send(Participant, request=request, participant=participant, step=current) if current.item else []
    )
    return next((response for _, response in replies if response), None)


def arrival_of(participant: Participant) -> Arrival:
    return Arrival(participant.platform, participant.external_id)


def last_page(request: HttpRequest, study: Study, participant: Participant, has_left: bool) -> HttpResponse:
    arrival, links = arrival_of(participant), {"withdraw_url": participant.withdrawal_url}
    if has_left and participant.outcome != Participant.Outcome.WITHDREW:
        return notice(request, study, "returned", links=links)
    if participant.outcome != Participant.Outcome.COMPLETED:
        return notice(request, study, participant.outcome, arrival, links=links)
    return show_code(study, participant)


@rater_view
def withdrawal(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    participant, _ = participant_at(slug, token)
    study = speak(participant.study, participant.language)
    if refused := refusal(request, study):
        return refused
    if request.method == "POST":
        withdraw(participant)
    if participant.outcome == Participant.Outcome.WITHDREW:
        return redirect(participant)
    return render(request, "rater/withdraw.html", {"study": study, "way_on": participant.get_absolute_url()})
