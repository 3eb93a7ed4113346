"""Who gets to a panelist's pages, and what everyone else is told."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_cache_control
from django.utils.translation import gettext as _

from annotation.models import Study
from surveys.flow.queries import study_named
from surveys.models import Panelist
from surveys.panel.answering import LinkEndedError
from surveys.views.rater.guard import RaterView, activate_language, rater_view, refuse_unreadable_form, wanted_language
from surveys.views.rater.notices import NOTICES, show_notice

PanelView = Callable[..., HttpResponse]  # takes the request, the study in the rater's language, and the panelist


def panel_view(view: PanelView) -> RaterView:
    """Opens a view to whoever holds a link that is in force."""

    @rater_view
    @wraps(view)
    def for_panelist(request: HttpRequest, slug: str, token: str, **kwargs: Any) -> HttpResponse:
        study = study_named(slug)
        if study is None or not study.spec.is_panel:
            raise Http404
        panelist = study.panelists.filter(token=token).select_related("participant__respondent").first()
        worded = activate_language(study, language_of(request, study, panelist))
        try:
            response = refuse_unreadable_form(request, worded) or answer(request, worded, panelist, kwargs)
        except LinkEndedError:
            response = show_link_ended(request, worded)
        if response["Content-Type"].startswith("text/html") and request.method != "POST":
            patch_cache_control(response, no_store=True)  # so that Back shows what is saved now
        return response

    def answer(request: HttpRequest, study: Study, panelist: Panelist | None, kwargs: dict[str, Any]) -> HttpResponse:
        if panelist is None or panelist.revoked_at:
            raise LinkEndedError
        if panelist.participant and panelist.participant.respondent.has_left:
            return show_withdrawn(request, study)
        return view(request, study, panelist, **kwargs)

    return for_panelist


def language_of(request: HttpRequest, study: Study, panelist: Panelist | None) -> str:
    """The language in which they consented, or until then the one that they ask for."""
    if panelist and panelist.participant and panelist.participant.language in study.spec.languages:
        return panelist.participant.language
    return wanted_language(request, study.spec.languages)


def show_link_ended(request: HttpRequest, study: Study) -> HttpResponse:
    """The same for a link that was revoked, replaced or mistyped."""
    context = {
        "study": study,
        "heading": _("This link does not work"),
        "explanation": _("It may be incomplete, or no longer in use. Ask the person who invited you."),
    }
    return render(request, "panel/ended.html", context, status=404)


def show_withdrawn(request: HttpRequest, study: Study) -> HttpResponse:
    heading, explanation = NOTICES["withdrew"]
    context = {"study": study, "heading": heading, "explanation": explanation, "is_debriefed": True}
    return render(request, "panel/ended.html", context)


def show_not_open(request: HttpRequest, study: Study, panelist: Panelist) -> HttpResponse:
    """Someone who has joined can still withdraw."""
    links = {}
    if panelist.participant:
        links["withdraw_url"] = panelist.url_of("panel-withdraw")
        links["explanation"] = _("The study is not taking answers just now. Those that you saved before are kept.")
    return show_notice(request, study, study.state, links=links)
