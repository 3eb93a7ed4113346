"""The pages on which a rater is told that they cannot go on, and why."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from annotation.models import Study
from surveys.platforms import PLATFORMS

NOTICES = {
    "draft": (_("This study is not open yet"), _("Please come back later.")),
    "paused": (_("This study is paused"), _("It is not taking new participants just now. Please come back later.")),
    "closed": (_("This study has closed"), _("It no longer takes answers. Thank you for your interest.")),
    "full": (_("This study is full"), _("It has all the answers that it needs. Thank you for your interest.")),
    "busy": (_("All places are taken just now"), _("One may come free if somebody leaves. Please come back later.")),
    "declined": (_("You have chosen not to take part"), _("That is fine. Nothing about you has been stored.")),
    "already_agreed": (
        _("You had already agreed to take part"),
        _("You can still stop by closing this page. If you do not want your answers used, tell the researcher."),
    ),
    "no_id": (_("We need your participant ID"), _("Your link did not include it, and it is how you get your reward.")),
    "wrong_page": (_("That form is not your current page"), _("Nothing was changed. Your earlier answers are saved.")),
}


def notice(
    request: HttpRequest, study: Study, reason: str, platform: str = "", *, way_on: str = "", status: int = 200
) -> HttpResponse:
    heading, explanation = NOTICES[reason]
    context = {"study": study, "reason": reason, "heading": heading, "explanation": explanation}
    return render(
        request, "rater/notice.html", context | {"platform": PLATFORMS.get(platform), "way_on": way_on}, status=status
    )
