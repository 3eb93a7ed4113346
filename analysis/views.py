"""The report's page in the console, and its downloads."""

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from analysis.forms import ChoicesForm
from analysis.report.caching import CachedStudyReport
from annotation.console.pages import ConsoleRequest, study_view
from annotation.jobs.report_cache import serve_file
from annotation.models import Study


def valid_form_or_404(request: ConsoleRequest, study: Study) -> ChoicesForm:
    form = ChoicesForm(request.GET, study, request.user)
    if not form.is_valid():
        raise Http404("There is no such cohort, or no such study with items in common.")
    return form


@study_view
@require_safe
@gzip_page
def report_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    form = valid_form_or_404(request, study)
    report = CachedStudyReport(study, form.choices())
    builds = report.find_or_start(request.user)
    context = {"study": study, "form": form, "builds": builds, "body": builds.body(), "query": report.query()}
    return render(request, "report/console_page.html", context)


@study_view
@require_safe
def download(request: ConsoleRequest, study: Study, name: str) -> HttpResponseBase:
    """Sends a file of the build that the page showed, or else of the current one, for which the page will wait."""
    report = CachedStudyReport(study, valid_form_or_404(request, study).choices())
    build_id = request.GET.get("build")
    if build_id:
        build = report.find_by_id(build_id)
    else:
        builds = report.find_or_start(request.user)
        build = builds.shown if builds.is_current else None
    if not build:
        return redirect(report.url())
    return serve_file(build, name, prefix=study.slug)
