from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotation.console import csv_download, study_view
from annotation.exports import TABLES, export_rows
from annotation.models import Study


@study_view
@require_safe
def data_home(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "data/home.html", {"study": study, "tables": TABLES})


@study_view
@require_safe
def download_table(request: HttpRequest, study: Study, table: str) -> HttpResponseBase:
    if table not in TABLES:
        raise Http404
    return csv_download(export_rows(study, table, actor=request.user.get_username()), f"{study.slug}-{table}.csv")
