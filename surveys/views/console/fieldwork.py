"""The console's pages for watching a study fill, and for the settings that may change while it does."""

from typing import Any

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotation.console.pages import ConsoleRequest, owner_view, page_of, searched, study_view
from annotation.console.stale_forms import require_unchanged
from annotation.errors import BystanderError
from annotation.models import Study
from annotation.spec import Check
from annotation.studies.amendments import amendment_of_settings
from surveys.allocation.coverage import balance, coverage, items_with_counts, often_skipped, places_held, rated_cohorts
from surveys.allocation.items_in_field import set_retired
from surveys.checks.apply_checks import moves_under
from surveys.fieldwork.cautions import cautions
from surveys.fieldwork.pace import RATERS_ON_A_PAGE, fieldwork_of
from surveys.panel.sharing import ratings_to_come
from surveys.review.funnel import funnel_of


@study_view
@require_safe
def fieldwork_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    cohorts, now = rated_cohorts(study), timezone.now()
    cohort = request.GET["cohort"] if request.GET.get("cohort") in cohorts else cohorts[0]
    covered = coverage(study, cohort)
    fieldwork = fieldwork_of(study, now, cohort, latest=RATERS_ON_A_PAGE)
    skipped = set(often_skipped(study).values_list("pk", flat=True))
    items = searched(request, items_with_counts(study, cohort), "key", "text")
    order = (F("skip_count").desc(), F("settled").asc(nulls_last=True), "position")
    page = page_of(request, items.order_by(*order))
    held = ratings_to_come(study) if study.spec.is_panel else places_held(study, cohort, now)
    pace = fieldwork.finished_in_last_hour
    context = {
        "study": study,
        "cohort": cohort,
        "cohorts": cohorts,
        "coverage": covered,
        "fieldwork": fieldwork,
        "busiest_hour": max(fieldwork.finishes_by_hour.values(), default=0),
        "hours_left": covered.raters_needed / pace if pace else None,
        "cautions": list(cautions(study, [covered], fieldwork)),
        "balance": balance(study, cohort, now),
        "ratings_to_come": sum(held.values()),
        "funnel": funnel_of(study),
        "often_skipped": skipped,
        "page": page,
        "rows": [(item, covered.ratings_by_item.get(item.pk, 0), held.get(item.pk, 0)) for item in page],
    }
    return render(request, "desk/fieldwork.html", context)


@owner_view
@require_POST
def plan_raters(request: ConsoleRequest, study: Study) -> HttpResponse:
    try:
        require_unchanged(request, study.spec.planned_raters, "The number of planned raters")
        amendment = amendment_of_settings(study, planned_raters=request.POST.get("planned_raters", "").strip() or None)
        amendment.apply(actor=request.user.get_username())
    except BystanderError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, "The plan is saved.")
    return redirect("fieldwork", study.slug)


@owner_view
@require_POST
def retire_item(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    item = get_object_or_404(study.items, pk=pk)
    set_retired(item, "restore" not in request.POST, actor=request.user.get_username())
    messages.success(request, f"Item {item} is {'retired' if item.is_retired else 'back'}.")
    return redirect("fieldwork", study.slug)


@owner_view
@require_http_methods(["GET", "HEAD", "POST"])
def checks_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    """Shows the checks, and changes them.

    A change is applied only from a form whose values have just been previewed.
    """
    require_unchanged(request, study.spec.checks, "A check", "checks")
    checks, rows = [], []
    for stored in study.spec.checks:
        check = as_posted(request, stored)
        checks.append(check)
        value = check[stored.threshold.key] if stored.threshold else None
        rows.append({"rule": stored.describe(), "check": check, "threshold": stored.threshold, "value": value})
    context: dict[str, Any] = {"study": study, "rows": rows, "tab": "fieldwork"}
    if request.method == "POST":
        try:
            amendment = amendment_of_settings(study, checks=checks)
            changes = "; ".join(amendment.changes)
            moves = list(moves_under(study, amendment.spec.checks))
            context |= {"changes": changes, "moves": moves}
            if request.POST.get("apply") == changes:
                require_unchanged(request, moves, "The list of who would move")
                amendment.apply(actor=request.user.get_username())
                messages.success(request, "The checks are changed, and everyone has been judged by them again.")
                return redirect(request.path)
        except BystanderError as error:
            context["error"] = str(error)
    return render(request, "desk/checks.html", context | {"is_previewed": "moves" in context})


def as_posted(request: ConsoleRequest, check: Check) -> dict[str, Any]:
    """A check's keys, with the action and the threshold that the form gives it."""
    keys = check.model_dump(mode="json")
    editable = ["action", check.threshold.key] if check.threshold else ["action"]
    for name in editable:
        keys[name] = request.POST.get(f"{check.key}:{name}", keys[name])
    return keys
