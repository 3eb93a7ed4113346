"""`analysis.report` is imported inside each view, so that web workers load NumPy and matplotlib only if asked."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from annotation.console import as_download, csv_download, study_view
from annotation.models import Study


@study_view
@require_safe
@gzip_page
def report_page(request: HttpRequest, study: Study) -> HttpResponse:
    from analysis.report import cached_body

    return render(request, "console/report.html", {"study": study, "body": cached_body(study)})


@study_view
@require_safe
def download_report(request: HttpRequest, study: Study) -> HttpResponseBase:
    from analysis.report import study_report

    return as_download(HttpResponse(study_report(study).html()), f"{study.slug}-report.html")


@study_view
@require_safe
def download_results(request: HttpRequest, study: Study) -> HttpResponseBase:
    from analysis.report import study_report

    return csv_download(study_report(study).rows(), f"{study.slug}-results.csv")
