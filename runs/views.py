import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from annotation.console import page_of, study_view
from annotation.models import Study
from runs.models import Attempt
from runs.progress import progress_of


@study_view
@require_safe
def run_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=pk)
    attempts = Attempt.objects.filter(sample__run=run).select_related("sample__item").order_by("-pk")
    page = page_of(request, attempts.defer("request", "reply", "details"))
    return render(request, "console/run.html", {"study": study, "progress": progress_of(run), "page": page})


@study_view
@require_safe
def attempt_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    attempt = get_object_or_404(Attempt, sample__run__study=study, pk=pk)
    context = {
        "study": study,
        "attempt": attempt,
        "request_json": json.dumps(attempt.request, indent=2, ensure_ascii=False),
        "details_json": json.dumps(attempt.details, indent=2, ensure_ascii=False),
    }
    return render(request, "console/attempt.html", context)
