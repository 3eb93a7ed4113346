"""A rater's pages. The secret in their address stands in for a session, so they work without cookies."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_http_methods

from annotation.instrument import Instrument
from annotation.models import Study
from annotation.spec import Option, SingleQuestion
from surveys.entry import TOKEN_PATTERN, TurnedAwayError, admit, check_admission, find_participant, new_token
from surveys.forms import PageForm
from surveys.models import Participant
from surveys.platforms import PLATFORMS, Arrival, completion_url, read_arrival
from surveys.steps import Step, may_continue, steps_of, submit
from surveys.views.notices import notice

RESUME_COOKIE, RESUME_SECONDS = "bystander_rater", 30 * 24 * 3600
SHARED_COMPUTER = "shared"  # a query parameter, with which each visit is a new person
LONG_ITEM_CHARACTERS = 280  # more would cover a phone's screen if it stayed in view


def rater_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @csrf_exempt  # a cross-site form cannot know the secret address, and a foreign Origin is refused below
    @gzip_page
    @cache_control(private=True, no_cache=True)
    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        # Some privacy settings send "null".
        own_origins = ["null", f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS]
        if request.method == "POST" and request.headers.get("Origin", "null") not in own_origins:
            return render(request, "403_csrf.html", status=403)
        return view(request, **kwargs)

    return guarded


@rater_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    arrival, source = read_arrival(study, request.GET), study.spec.recruitment.source
    token = token_in(request.POST.get("_token"))
    remembered = "" if SHARED_COMPUTER in request.GET else token_in(request.COOKIES.get(RESUME_COOKIE))
    if known := find_participant(study, arrival, remembered, token):
        if request.POST.get("consent") == "no":
            return notice(request, study, "already_agreed", way_on=known.get_absolute_url())
        return redirect(known)
    if source in PLATFORMS and not arrival.external_id and study.state == Study.State.OPEN:
        return notice(request, study, "no_id", source)
    try:
        return ask_consent(request, study, arrival, token or new_token())
    except TurnedAwayError as refusal:
        return notice(request, study, refusal.reason, arrival.platform)


def token_in(text: str | None) -> str:
    return text if text and re.fullmatch(TOKEN_PATTERN, text) else ""


def ask_consent(request: HttpRequest, study: Study, arrival: Arrival, token: str) -> HttpResponse:
    """Nothing is stored until the rater agrees. The form carries `token`, so a double click makes one participant."""
    options = [Option(value="yes", label=_("Yes, I agree to take part")), Option(value="no", label=_("No, I do not"))]
    question = SingleQuestion(type="choice", key="consent", text=_("Do you agree to take part?"), options=options)
    form = PageForm(Instrument([question]).sections, {}, request.POST if request.method == "POST" else None)
    if form.answers["consent"] == "no":
        return notice(request, study, "declined", arrival.platform)
    if form.answers["consent"] is None:
        check_admission(study, arrival, timezone.now())
        return render(request, "rater/consent.html", {"study": study, "form": form, "token": token})
    participant = admit(study, arrival, token, timezone.now())
    response = redirect(participant)
    if not arrival.external_id and SHARED_COMPUTER not in request.GET:
        response.set_cookie(
            RESUME_COOKIE,
            participant.token,
            max_age=RESUME_SECONDS,
            path=request.path,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


@rater_view
def step(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    participant = get_object_or_404(Participant.objects.select_related("study"), token=token, study__slug=slug)
    if participant.finished_at:
        return redirect(participant) if request.method == "POST" else show_code(request, participant)
    if not may_continue(participant, timezone.now()):
        return notice(request, participant.study, Study.State.CLOSED, participant.platform)
    steps = steps_of(participant)
    current, posted = steps[participant.steps_done], request.POST if request.method == "POST" else None
    if posted is not None and posted.get("_step") != current.name:
        if posted.get("_step") in [done.name for done in steps[: participant.steps_done]]:
            return redirect(participant)
        return notice(request, participant.study, "wrong_page", way_on=request.path, status=400)
    form = PageForm(current.sections, current.item.piped_values if current.item else {}, posted)
    if posted is None or form.errors:
        return show_step(request, participant, steps, form)
    submit(participant, steps, form.answers, timezone.now())
    return redirect(participant)


def show_step(request: HttpRequest, participant: Participant, steps: list[Step], form: PageForm) -> HttpResponse:
    current = steps[participant.steps_done]
    item_steps = [step for step in steps if step.item]
    context = {
        "study": participant.study,
        "step": current,
        "form": form,
        "step_number": participant.steps_done + 1,
        "step_count": len(steps),
    }
    if current.item is None:
        return render(request, f"rater/{current.name}.html", context)
    context |= {
        "item_name": participant.study.item_name,
        "item_number": item_steps.index(current) + 1,
        "item_count": len(item_steps),
        "is_long": len(current.item.text) + 40 * current.item.text.count("\n") > LONG_ITEM_CHARACTERS,
    }
    return render(request, "rater/item.html", context)


def show_code(request: HttpRequest, participant: Participant) -> HttpResponse:
    context = {
        "study": participant.study,
        "platform": PLATFORMS.get(participant.platform),
        "completion_url": completion_url(participant),
    }
    return render(request, "rater/done.html", context)
