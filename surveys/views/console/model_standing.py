"""Leaving a model's answers out of a study, or putting them back, by the review that people get."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from annotation.console.pages import ConsoleRequest, reviewer_view
from annotation.errors import BystanderError
from annotation.models import Respondent, Study
from surveys.review.decisions import review


@reviewer_view
@require_POST
def decide(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    model = get_object_or_404(study.respondents, pk=pk, kind=Respondent.Kind.MODEL)
    decision = request.POST.get("decision")
    reason = request.POST.get("reason", "")
    try:
        if decision not in ("include", "exclude"):
            raise BystanderError("Choose whether to include or exclude it.")
        review(model, include=decision == "include", reason=reason, actor=request.user.get_username())
    except BystanderError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"{model} is {model.standing}.")
    return redirect("runs", study.slug)
