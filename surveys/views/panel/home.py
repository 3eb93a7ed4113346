"""A panelist's consent, their overview, the questions about them, and withdrawal."""

from hashlib import sha256
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.console.pages import page_of
from annotation.console.stale_forms import version_of
from annotation.models import Study
from surveys.flow.consent import consent_wording
from surveys.flow.forms import PageForm
from surveys.flow.own_questions import sections_for
from surveys.flow.posted_answers import as_form
from surveys.models import Panelist
from surveys.panel.answering import join, next_to_do, save_demographics, share_of
from surveys.privacy.erasure import identifiers_are_due, withdraw
from surveys.views.panel.access import panel_view, show_not_open
from surveys.views.panel.clearing import CLEAR, clearable, without_cleared
from surveys.views.rater.notices import show_notice
from surveys.views.rater.rendering import show_consent


@panel_view
def home(request: HttpRequest, study: Study, panelist: Panelist) -> HttpResponse:
    """Where the personal link leads: to the consent page, and from then on to the rater's items."""
    if study.state != Study.State.OPEN:
        return show_not_open(request, study, panelist)
    if not panelist.participant:
        return ask_consent(request, study, panelist)
    if request.POST.get("consent") == "no":
        return show_notice(request, study, "already_agreed", way_on=panelist.get_absolute_url())
    if request.method == "POST":
        return redirect(panelist)
    opened = share_of(panelist).exclude(number=None).select_related("item").order_by("number")
    page = page_of(request, opened)
    context = frame_of(study, panelist) | {
        "page": page,
        "rows": [(allotment, allotment.item.in_language(study.language)) for allotment in page],
        "way_on": way_on(study, panelist),
        "about_url": panelist.url_of("panel-about") if study.spec.demographics else "",
        "token": panelist.token,
    }
    return render(request, "panel/home.html", context)


def ask_consent(request: HttpRequest, study: Study, panelist: Panelist) -> HttpResponse:
    if identifiers_are_due(study, timezone.now()):
        return show_notice(request, study, Study.State.CLOSED)
    wording, answer = consent_wording(study), request.POST.getlist("consent")
    version = sha256(wording.encode()).hexdigest()[:12]
    is_outdated = request.POST.get("_wording", version) != version
    if answer == ["no"]:
        explanation = _("That is fine. Tell the person who invited you, and they will delete your name.")
        return show_notice(request, study, "no_consent", links={"explanation": explanation})
    if answer != ["yes"] or is_outdated:
        return show_consent(request, study, {"_wording": version}, is_outdated=is_outdated)
    join(panelist, study, wording, timezone.now())
    return redirect(panelist)


def frame_of(study: Study, panelist: Panelist) -> dict[str, Any]:
    """What the header and the footer of each of their pages need."""
    counts = share_of(panelist).aggregate(
        answered=Count("pk", filter=Q(is_answered=True)),
        total=Count("pk", filter=Q(is_skipped=False)),
        numbered=Count("pk"),
    )
    links = {"home_url": panelist.get_absolute_url(), "withdraw_url": panelist.url_of("panel-withdraw")}
    return {"study": study, "share": counts, **links}


def owes_demographics(study: Study, panelist: Panelist) -> bool:
    """They are asked first, since a panelist's answers count long before the last item."""
    assert panelist.participant
    return bool(study.spec.demographics) and not panelist.participant.respondent.demographics


def way_on(study: Study, panelist: Panelist, after: int = 0) -> str:
    """The address of the next page that waits for them. Empty if none does."""
    if owes_demographics(study, panelist):
        return panelist.url_of("panel-about")
    number = next_to_do(panelist, after)
    return panelist.url_of("panel-item", number) if number else ""


@panel_view
def about_you(request: HttpRequest, study: Study, panelist: Panelist) -> HttpResponse:
    if study.state != Study.State.OPEN or not panelist.participant or not study.spec.demographics:
        return redirect(panelist)
    sections = sections_for(study.demographics.sections, None, (), panelist.participant.token)
    saved = panelist.participant.respondent.demographics
    if request.method == "POST":
        form = PageForm(sections, {}, without_cleared(request.POST))
        if not form.errors:
            save_demographics(panelist, form.answers)
            return redirect(request.path if CLEAR in request.POST else way_on(study, panelist) or panelist)
    else:
        form = PageForm(sections, {}, as_form(sections, saved) if saved else None)
    context = frame_of(study, panelist) | {
        "form": form,
        "current_url": request.path,
        "clearable": clearable(sections, {}, saved),
        "hidden": {"_version": version_of(saved)},  # so that the script drops a draft that is older than these answers
    }
    return render(request, "panel/about.html", context)


@panel_view
def withdrawal(request: HttpRequest, study: Study, panelist: Panelist) -> HttpResponse:
    if not panelist.participant:
        return redirect(panelist)
    if request.method == "POST":
        withdraw(panelist.participant)
        return redirect(panelist)
    return render(request, "rater/withdraw.html", {"study": study, "way_on": panelist.get_absolute_url()})
