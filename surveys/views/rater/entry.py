"""The entry link and the consent page."""

import re
from hashlib import sha256

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone

from annotation.models import Study
from annotation.spec.platforms import PLATFORMS
from surveys.allocation.items_in_field import cohorts_of
from surveys.flow.consent import consent_wording
from surveys.flow.entry import (
    TOKEN_PATTERN,
    ConsentRecord,
    TurnedAwayError,
    admit,
    check_admission,
    find_participant,
    new_token,
)
from surveys.flow.entry_limit import seconds_until_entry
from surveys.flow.queries import study_named
from surveys.recruitment.platforms import Arrival, is_trial, read_arrival
from surveys.views.rater.guard import activate_language, rater_view, refuse_unreadable_form, wanted_language
from surveys.views.rater.notices import show_notice
from surveys.views.rater.rendering import show_consent

RESUME_COOKIE, BROWSER_COOKIE, COOKIE_SECONDS = "bystander_rater", "bystander_browser", 30 * 24 * 3600
SHARED_COMPUTER = "shared"  # a query parameter, with which each visit is a new person


@rater_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    """Send a rater who has already consented to their page, and ask a newcomer for consent."""
    study = study_named(slug)
    if study is None:
        raise Http404
    study = activate_language(study, wanted_language(request, study.spec.languages))
    if study.spec.is_panel:
        return show_notice(request, study, "by_invitation")
    response = refuse_unreadable_form(request, study) or check_signature(request, study)
    if response:
        return response
    arrival, source = read_arrival(study, request.GET), study.spec.recruitment.source
    token = token_in(request.POST.get("_token"))
    remembered = "" if SHARED_COMPUTER in request.GET else token_in(request.COOKIES.get(RESUME_COOKIE))
    known = find_participant(study, arrival, remembered, token)
    if known:
        if request.POST.get("consent") == "no":
            return show_notice(request, study, "already_agreed", way_on=known.get_absolute_url())
        return redirect(known)
    cohort = cohort_in(request, study)
    if cohort is None:
        return show_notice(request, study, "no_cohort", status=404)
    if source in PLATFORMS and not arrival.external_id and study.state == Study.State.OPEN:
        return show_notice(request, study, "no_id", Arrival(source))
    try:
        return ask_consent(request, study, arrival, cohort, token or new_token())
    except TurnedAwayError as turned_away:
        return show_notice(request, study, turned_away.reason, arrival)


def check_signature(request: HttpRequest, study: Study) -> HttpResponse | None:
    """Where links are signed, the response to one that this site has not yet vouched for."""
    if not study.spec.recruitment.signed_links:
        return None
    from surveys.prolific.signed_links import KeysUnreachableError, UnsignedLinkError, check_link

    try:
        query = check_link(study, request.GET)
    except UnsignedLinkError:
        return show_notice(request, study, "unsigned", status=403)
    except KeysUnreachableError:
        return show_notice(request, study, "unverified", status=503)
    return None if query is None else redirect(f"{request.path}?{query}")


def token_in(text: str | None) -> str:
    return text if text and re.fullmatch(TOKEN_PATTERN, text) else ""


def cohort_in(request: HttpRequest, study: Study) -> str | None:
    """The cohort that the link names, or the study's only one. None if the link leaves it open."""
    cohorts, named = cohorts_of(study), request.GET.get("cohort")
    if named in cohorts:
        return named
    return cohorts[0] if len(cohorts) == 1 else None


def ask_consent(request: HttpRequest, study: Study, arrival: Arrival, cohort: str, token: str) -> HttpResponse:
    """Show the consent page, or act on its answer.

    Nothing is stored until the rater agrees. The form carries `token`, so a double click makes one participant.
    """
    wording, answer = consent_wording(study), request.POST.getlist("consent")
    version = sha256(wording.encode()).hexdigest()[:12]
    is_outdated = request.POST.get("_wording", version) != version
    if answer == ["no"]:
        return show_notice(request, study, "no_consent", arrival)
    seconds = seconds_until_entry(study, arrival, timezone.now())
    if seconds:
        too_fast = show_notice(request, study, "busy", status=429)
        too_fast["Retry-After"] = seconds
        return too_fast
    if answer != ["yes"] or is_outdated:
        check_admission(study, arrival, timezone.now(), cohort)
        hidden = {"_token": token, "_wording": version}
        return show_consent(request, study, hidden, is_outdated=is_outdated, is_trial=is_trial(study, arrival))
    return accept_consent(request, study, arrival, cohort, token, wording)


def accept_consent(
    request: HttpRequest, study: Study, arrival: Arrival, cohort: str, token: str, wording: str
) -> HttpResponse:
    """Admit a rater who agreed to `wording`, and send them to their first page."""
    is_own_computer = SHARED_COMPUTER not in request.GET
    browser = ""
    if is_own_computer and any(check.marks_browser for check in study.spec.checks):
        browser = token_in(request.COOKIES.get(BROWSER_COOKIE)) or new_token()
    agreement = ConsentRecord(wording, browser, is_on_shared_computer=not is_own_computer)
    participant = admit(study, arrival, token, timezone.now(), cohort, agreement)
    response = HttpResponseRedirect(participant.current_url)
    if is_own_computer and not arrival.external_id:
        set_rater_cookie(response, RESUME_COOKIE, participant.token, request.path)
    if participant.browser:
        set_rater_cookie(response, BROWSER_COOKIE, participant.browser, "/s/")
    return response


def set_rater_cookie(response: HttpResponse, name: str, value: str, path: str) -> None:
    is_secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, value, COOKIE_SECONDS, path=path, secure=is_secure, httponly=True, samesite="Lax")
