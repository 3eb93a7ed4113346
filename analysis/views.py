from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from analysis.forms import ChoicesForm
from analysis.report.caching import (
    BODY_FILE,
    arguments_of,
    builds_like,
    may_be_shown,
    query_of,
    report_builds,
    report_url,
)
from analysis.report.choices import Choices
from annotation.console.pages import ConsoleRequest, study_view
from annotation.models import Job, Study


def chosen(request: ConsoleRequest, study: Study) -> tuple[ChoicesForm, Choices]:
    form = ChoicesForm(request.GET, study, request.user)
    if not form.is_valid():
        raise Http404("There is no such cohort, or no such study with items in common.")
    return form, form.choices()


@study_view
@require_safe
@gzip_page
def report_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    form, choices = chosen(request, study)
    builds = report_builds(study, choices, request.user)
    body = mark_safe((builds.shown.folder / BODY_FILE).read_text(encoding="utf-8")) if builds.shown else ""
    context = {"study": study, "form": form, "builds": builds, "body": body, "query": query_of(choices)}
    return render(request, "console/report.html", context)


@study_view
@require_safe
def download(request: ConsoleRequest, study: Study, name: str) -> HttpResponseBase:
    """A file of the build that the page showed, or else of the current one, for which the page will wait."""
    _, choices = chosen(request, study)
    job: Job | None
    if wanted := request.GET.get("build"):
        job = next((one for one in builds_like(study, arguments_of(choices)) if str(one.pk) == wanted), None)
        job = job if job and may_be_shown(job) else None
    else:
        builds = report_builds(study, choices, request.user)
        job = builds.shown if builds.is_current else None
    if not job:
        return redirect(report_url(study, choices))
    return FileResponse((job.folder / name).open("rb"), as_attachment=True, filename=f"{study.slug}-{name}")
