"""The pages on which a rater is told that they cannot go on, and why."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from annotation.models import Study
from annotation.spec.platforms import PLATFORMS
from annotation.spec.recruitment import EARLY_OUTCOMES
from surveys.recruitment.platforms import Arrival, way_back

NOTICES = {
    "draft": (_("This study is not open yet"), _("It is not taking new participants just now.")),
    "paused": (_("This study is paused"), _("It is not taking new participants just now.")),
    "unavailable": (_("This study is not available just now"), _("The fault is on our side. We are sorry.")),
    "closed": (_("This study has closed"), _("It no longer takes answers. Thank you for your interest.")),
    "full": (_("This study is full"), _("It has all the answers that it needs. Thank you for your interest.")),
    "busy": (_("All places are taken just now"), _("One may come free if somebody leaves.")),
    "by_invitation": (_("This study is by invitation"), _("Open the personal link that you were sent.")),
    "no_consent": (_("You have chosen not to take part"), _("That is fine. Nothing about you has been stored.")),
    "already_agreed": (
        _("You had already agreed to take part"),
        _("You can still stop. Go to your current page, and withdraw there to have your answers erased."),
    ),
    "no_id": (_("We need your participant ID"), _("Your link did not include it, and it is how you get your reward.")),
    "wrong_id": (
        _("We do not recognise that ID"),
        _("Copy it from your account on the site that sent you here. It is not your name or your email address."),
    ),
    "erased": (
        _("You cannot take this study again"),
        _("This ID has already been used here, and what was stored with it has been erased."),
    ),
    "wrong_page": (_("That form is not your current page"), _("Nothing was changed. Your earlier answers are saved.")),
    "too_large": (
        _("That was too much text"),
        _("Nothing was changed. Go back, shorten what you typed and try again."),
    ),
    "no_skip": (_("That page cannot be skipped"), _("Nothing was changed. Your earlier answers are saved.")),
    "no_cohort": (_("This link is incomplete"), _("Open the study again from where you found it.")),
    "unsigned": (_("This link has expired or was changed"), _("Open the study again from where you found it.")),
    "unverified": (_("We could not check your link"), _("Wait a moment, then reload this page.")),
    "screened_out": (_("This study is looking for other participants"), _("Thank you for your interest.")),
    "failed_check": (
        _("The study ends here"),
        _("One of your answers did not follow the instruction in its question."),
    ),
    "failed_comprehension": (
        _("The study ends here"),
        _("Your answers suggest that our instructions were not clear to you. Thank you for trying."),
    ),
    "withdrew": (_("You have withdrawn"), _("Your answers have been erased. Thank you for your time.")),
    "returned": (_("You have returned this study"), _("Your answers will not be used. Thank you for your time.")),
}
DEBRIEFED = ("failed_check", "withdrew", "returned")  # they have seen some of the study
PASSING = ("draft", "paused", "busy", "unavailable")  # come back later, unless a platform holds a place to give back


def exit_context(study: Study, outcome: str, arrival: Arrival) -> dict[str, Any]:
    """What a last page needs to send a rater back to their platform."""
    code, url = way_back(study, outcome, arrival.platform, arrival.external_id)
    return {"code": code, "completion_url": url, "platform": PLATFORMS.get(arrival.platform)}


def show_notice(
    request: HttpRequest,
    study: Study,
    reason: str,
    arrival: Arrival | None = None,
    *,
    way_on: str = "",
    links: dict[str, Any] | None = None,
    status: int = 200,
) -> HttpResponse:
    """Show one of `NOTICES`. `way_on` is the address of the page on which the rater can carry on."""
    heading, explanation = NOTICES[reason]
    context: dict[str, Any] = {
        "study": study,
        "reason": reason,
        "heading": heading,
        "explanation": explanation,
        "way_on": way_on,
        "is_debriefed": reason in DEBRIEFED,
        "may_pass": reason in PASSING,
    }
    if arrival:
        if reason in ("no_id", "wrong_id"):
            context |= {"asks_for_id": True, "given_id": arrival.external_id}
        context["platform"] = PLATFORMS.get(arrival.platform)
        outcome = "no_consent" if reason == "withdrew" else reason
        if outcome in EARLY_OUTCOMES:
            context |= exit_context(study, outcome, arrival)
    return render(request, "rater/notice.html", context | (links or {}), status=status)
