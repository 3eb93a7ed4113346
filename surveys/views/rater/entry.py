"""The entry link and the consent page."""

import re
from hashlib import sha256

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone

from annotation.models import Study
from annotation.spec.platforms import PLATFORMS
from surveys.flow.consent import consent_wording
from surveys.flow.entry import (
    TOKEN_PATTERN,
    Agreement,
    TurnedAwayError,
    admit,
    check_admission,
    find_participant,
    new_token,
)
from surveys.flow.entry_limit import seconds_until_entry
from surveys.flow.queries import study_named
from surveys.recruitment.platforms import Arrival, is_trial, read_arrival
from surveys.views.rater.guard import rater_view, refusal, speak, wanted_language
from surveys.views.rater.notices import notice
from surveys.views.rater.rendering import show_consent

RESUME_COOKIE, BROWSER_COOKIE, COOKIE_SECONDS = "bystander_rater", "bystander_browser", 30 * 24 * 3600
SHARED_COMPUTER = "shared"  # a query parameter, with which each visit is a new person


@rater_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    if (study := study_named(slug)) is None:
        raise Http404
    study = speak(study, wanted_language(request, study.spec.languages))
    if response := refusal(request, study) or unsigned(request, study):
        return response
    arrival, source = read_arrival(study, request.GET), study.spec.recruitment.source
    token = token_in(request.POST.get("_token"))
    remembered = "" if SHARED_COMPUTER in request.GET else token_in(request.COOKIES.get(RESUME_COOKIE))
    if known := find_participant(study, arrival, remembered, token):
        if request.POST.get("consent") == "no":
            return notice(request, study, "already_agreed", way_on=known.get_absolute_url())
        return redirect(known)
    cohort = cohort_in(request, study)
    if cohort is None:
        return notice(request, study, "no_cohort", status=404)
    if source in PLATFORMS and not arrival.external_id and study.state == Study.State.OPEN:
        return notice(request, study, "no_id", Arrival(source))
    try:
        return ask_consent(request, study, arrival, cohort, token or new_token())
    except TurnedAwayError as turned_away:
        return notice(request, study, turned_away.reason, arrival)


def unsigned(request: HttpRequest, study: Study) -> HttpResponse | None:
    """Where links are signed, the response to one that this site has not yet vouched for."""
    if not study.spec.recruitment.signed_links:
        return None
    from surveys.prolific.signed_links import KeysUnreachableError, UnsignedLinkError, check_link

    try:
        query = check_link(study, request.GET)
    except UnsignedLinkError:
        return notice(request, study, "unsigned", status=403)
    except KeysUnreachableError:
        return notice(request, study, "unverified", status=503)
    return None if query is None else redirect(f"{request.path}?{query}")


def token_in(text: str | None) -> str:
    return text if text and re.fullmatch(TOKEN_PATTERN, text) else ""


def cohort_in(request: HttpRequest, study: Study) -> str | None:
    cohorts, named = study.spec.cohorts or [""], request.GET.get("cohort")
    return named if named in cohorts else cohorts[0] if len(cohorts) == 1 else None


def ask_consent(request: HttpRequest, study: Study, arrival: Arrival, cohort: str, token: str) -> HttpResponse:
    """Nothing is stored until the rater agrees. The form carries `token`, so a double click makes one participant."""
    wording, answer = consent_wording(study), request.POST.getlist("consent")
    version = sha256(wording.encode()).hexdigest()[:12]
    is_outdated = request.POST.get("_wording", version) != version
    if answer == ["no"]:
        return notice(request, study, "no_consent", arrival)
    if seconds := seconds_until_entry(study, arrival, timezone.now()):
        too_fast = notice(request, study, "busy", status=429)
        too_fast["Retry-After"] = seconds
        return too_fast
    if answer != ["yes"] or is_outdated:
        check_admission(study, arrival, timezone.now(), cohort)
        hidden = {"_token": token, "_wording": version}
        return show_consent(request, study, hidden, is_outdated=is_outdated, is_trial=is_trial(study, arrival))
    is_own_computer = SHARED_COMPUTER not in request.GET
    marks_browser = is_own_computer and any(check.marks_browser for check in study.spec.checks)
    browser = (token_in(request.COOKIES.get(BROWSER_COOKIE)) or new_token()) if marks_browser else ""
    agreement = Agreement(wording, browser, is_on_shared_computer=not is_own_computer)
    participant = admit(study, arrival, token, timezone.now(), cohort, agreement)
    response = HttpResponseRedirect(participant.current_url)
    if is_own_computer and not arrival.external_id:
        remember(response, RESUME_COOKIE, participant.token, request.path)
    if participant.browser:
        remember(response, BROWSER_COOKIE, participant.browser, "/s/")
    return response


def remember(response: HttpResponse, name: str, value: str, path: str) -> None:
    is_secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, value, COOKIE_SECONDS, path=path, secure=is_secure, httponly=True, samesite="Lax")
