from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotation.console import console_view, csv_download, owner_view, study_view
from annotation.errors import BystanderError
from annotation.exports import TABLES, export_rows
from annotation.links import rater_link
from annotation.models import Respondent, Study
from annotation.roles import studies_of
from annotation.studies import STATE_BY_VERB, set_state


@console_view
@require_safe
def study_list(request: HttpRequest) -> HttpResponse:
    is_model = Q(respondents__kind=Respondent.Kind.MODEL)
    is_included = Q(respondents__standing=Respondent.Standing.INCLUDED)
    studies = (
        studies_of(request.user)
        .order_by("pk")
        .annotate(
            rater_count=Count("respondents", filter=is_included & ~is_model),
            model_count=Count("respondents", filter=is_included & is_model),
        )
    )
    return render(request, "console/studies.html", {"studies": studies})


@study_view
@require_safe
def study_home(request: HttpRequest, study: Study) -> HttpResponse:
    context = {
        "study": study,
        "rater_link": rater_link(study),
        "audit_entries": study.audit_entries.select_related("respondent").order_by("-pk")[:8],
    }
    return render(request, "console/study.html", context)


@owner_view
@require_POST
def change_state(request: HttpRequest, study: Study, verb: str) -> HttpResponse:
    if verb not in STATE_BY_VERB:
        raise Http404
    try:
        set_state(study, STATE_BY_VERB[verb], actor=request.user.get_username())
    except BystanderError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"The study is {study.state}.")
    return redirect(study)


@study_view
@require_safe
def download_table(request: HttpRequest, study: Study, table: str) -> HttpResponseBase:
    if table not in TABLES:
        raise Http404
    return csv_download(export_rows(study, table, actor=request.user.get_username()), f"{study.slug}-{table}.csv")
