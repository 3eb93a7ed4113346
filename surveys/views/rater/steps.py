"""A rater's pages after consent."""

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.cache import patch_cache_control

from annotation.models import Study
from surveys.flow.pages import Step, current_step, index_of_form, step_at
from surveys.flow.posted_answers import read_posted
from surveys.flow.queries import participant_at
from surveys.flow.saved_answers import repeats_saved
from surveys.flow.submitting import may_continue, skip, skips_left, submit
from surveys.hooks import item_reached
from surveys.models import Participant
from surveys.privacy.erasure import withdraw
from surveys.recruitment.platforms import Arrival
from surveys.views.rater.guard import activate_language, rater_view, refuse_unreadable_form
from surveys.views.rater.notices import show_notice
from surveys.views.rater.rendering import show_done, show_saved, show_step

RESENT = "resent"  # a query parameter, with which a saved page says that a later form was not stored


@rater_view
def step(request: HttpRequest, slug: str, token: str, number: int | None = None) -> HttpResponse:
    """Show one of a rater's pages, or take the form that it sent."""
    participant, has_left = participant_at(slug, token)
    study = activate_language(participant.study, participant.language)
    refused = refuse_unreadable_form(request, study)
    if refused:
        return refused
    if has_left and request.method == "POST":
        return redirect(participant)
    if has_left:
        response = show_last_page(request, study, participant, has_left)
    elif not participant.outcome and not may_continue(participant, timezone.now()):
        response = show_notice(
            request, study, Study.State.CLOSED, arrival_of(participant), links=ended_links(participant)
        )
    elif request.method == "POST":
        return receive_form(request, study, participant)
    else:
        response = show_page(request, study, participant, number)
    patch_cache_control(response, no_store=True)  # so that Back asks again, and no answer stays on a shared disk
    return response


def show_page(request: HttpRequest, study: Study, participant: Participant, number: int | None) -> HttpResponse:
    if number and number <= participant.steps_done:
        earlier = step_at(participant, number - 1)
        return show_saved(request, study, participant, earlier, is_resent=RESENT in request.GET)
    if participant.outcome and number is None:
        return show_last_page(request, study, participant, has_left=False)
    if participant.outcome or number != participant.steps_done + 1:
        return redirect_to_current_page(participant)
    current = current_step(participant)
    return page_before_questions(request, participant, current) or show_step(request, study, participant, current)


def redirect_to_current_page(participant: Participant) -> HttpResponse:
    return HttpResponseRedirect(participant.current_url)


def receive_form(request: HttpRequest, study: Study, participant: Participant) -> HttpResponse:
    """Act on a form. It says which page it is from, whichever of the rater's addresses it was sent to."""
    index = index_of_form(participant, request.POST.get("_step", ""))
    if "_saved" in request.POST or (index is None and participant.outcome):
        return redirect_to_current_page(participant)
    if index is None:
        return show_notice(request, study, "wrong_page", way_on=participant.current_url, status=400)
    if index == participant.steps_done:
        return take_step(request, study, participant, current_step(participant))
    if repeats_saved(participant, step_at(participant, index), request.POST):
        return redirect_to_current_page(participant)
    return HttpResponseRedirect(f"{participant.url_of_page(index)}?{RESENT}=1")


def take_step(request: HttpRequest, study: Study, participant: Participant, current: Step) -> HttpResponse:
    """Skip the current page or store its answers, unless they have errors."""
    if "_skip" in request.POST:
        if not current.item or not skips_left(participant):
            return show_notice(request, study, "no_skip", way_on=participant.current_url, status=400)
        was_first = skip(participant, current, timezone.now())
    else:
        response = page_before_questions(request, participant, current)
        if response:
            return response
        reading = read_posted(current.sections, current.piped_values, request.POST)
        if reading.errors:
            return show_step(request, study, participant, current, request.POST)
        traps = [check.key for check in study.spec.checks if check.sets_trap and request.POST.get(check.key)]
        was_first = submit(participant, current, reading.answers, timezone.now(), traps)
    if was_first:
        return redirect_to_current_page(participant)
    overtaken, _ = participant_at(study.slug, participant.token)  # by another tab, whose page is the one stored
    return receive_form(request, study, overtaken)


def page_before_questions(request: HttpRequest, participant: Participant, current: Step) -> HttpResponse | None:
    """A page that another app puts before an item's questions, such as a chat."""
    if current.item:
        for response in item_reached(request, participant, current):
            if response:
                return response
    return None


def arrival_of(participant: Participant) -> Arrival:
    return Arrival(participant.platform, participant.external_id)


def ended_links(participant: Participant) -> dict[str, str]:
    """The links for someone who has no page left to answer, and so no draft to keep."""
    return {"current_url": participant.get_absolute_url(), "withdraw_url": participant.withdrawal_url}


def show_last_page(request: HttpRequest, study: Study, participant: Participant, has_left: bool) -> HttpResponse:
    arrival, links = arrival_of(participant), ended_links(participant)
    if has_left and participant.outcome != Participant.Outcome.WITHDREW:
        return show_notice(request, study, "returned", links=links)
    if participant.outcome != Participant.Outcome.COMPLETED:
        return show_notice(request, study, participant.outcome, arrival, links=links)
    return show_done(request, study, participant)


@rater_view
def withdrawal(request: HttpRequest, slug: str, token: str, number: int | None = None) -> HttpResponse:
    participant, _ = participant_at(slug, token)
    study = activate_language(participant.study, participant.language)
    refused = refuse_unreadable_form(request, study)
    if refused:
        return refused
    if request.method == "POST":
        withdraw(participant)
    if participant.outcome == Participant.Outcome.WITHDREW:
        return redirect(participant)
    return render(request, "rater/withdraw.html", {"study": study, "way_on": participant.current_url})
