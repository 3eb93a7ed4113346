"""The console's pages about participants."""

from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotation.console import page_of, study_view
from annotation.errors import BystanderError
from annotation.models import Respondent, Study
from annotation.readable import readable_answers
from annotation.sources import count_by_standing, people
from surveys.checks import verdicts
from surveys.review import review


@study_view
@require_safe
def participant_list(request: HttpRequest, study: Study) -> HttpResponse:
    standing, rows = request.GET.get("standing", ""), people(study)
    if standing in Respondent.Standing.values:
        rows = rows.filter(standing=standing)
    else:
        standing = ""
    context = {
        "study": study,
        "standing": standing,
        "counts": count_by_standing(study),
        "page": page_of(request, rows.annotate(response_count=Count("responses")).order_by("-pk")),
    }
    return render(request, "console/participants.html", context)


@study_view
@require_http_methods(["GET", "HEAD", "POST"])
def participant_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    respondent, error = get_object_or_404(people(study), pk=pk), ""
    if request.method == "POST":
        try:
            decide(request, respondent)
        except BystanderError as refusal:
            error = str(refusal)
        else:
            messages.success(request, f"{respondent} is now {respondent.standing}.")
            return redirect(request.path)
    context = {"study": study, "error": error, "reason": request.POST.get("reason", "")}
    return render(request, "console/participant.html", context | evidence(request, respondent))


def decide(request: HttpRequest, respondent: Respondent) -> None:
    decision = request.POST.get("decision")
    if decision not in ("include", "exclude"):
        raise BystanderError("Choose whether to include or exclude this participant.")
    reason = request.POST.get("reason", "")
    review(respondent, include=decision == "include", reason=reason, actor=request.user.get_username())


def evidence(request: HttpRequest, respondent: Respondent) -> dict[str, Any]:
    study, participant = respondent.study, getattr(respondent, "participant", None)
    page = page_of(request, respondent.responses.select_related("item").order_by("pk"))
    return {
        "respondent": respondent,
        "participant": participant,
        "verdicts": verdicts(participant) if participant else [],
        "page": page,
        "responses": [(r, readable_answers(study.instrument, r.answers, r.item.piped_values)) for r in page],
        "demographics": readable_answers(study.demographics, respondent.demographics, {}),
        "audit_entries": respondent.audit_entries.order_by("-pk"),
    }
