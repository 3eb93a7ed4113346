import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import CharField, Count, QuerySet, Value
from django.db.models.functions import Cast, Concat, Replace
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from annotation.advice import for_console, labels_of
from annotation.console.pages import ConsoleRequest, owner_view, page_of, reviewer_view, searched, study_view
from annotation.console.stale_forms import confirmation, require_unchanged
from annotation.errors import BystanderError, counted
from annotation.jobs.running import start_job
from annotation.models import Study
from runs import actions, jobs
from runs.display.browsing import answers_side_by_side, position_shares, prompt_in
from runs.display.descriptions import reported_models, settings_of
from runs.display.progress import progress_of, progress_of_each, trouble_with
from runs.engine.claims import lock
from runs.forms import AuditForm, RunForm
from runs.models import Attempt, Ledger, Outcome, Run, Workload
from runs.replies.advice_audit import audit_advice
from runs.tasks import enqueue
from runs.workloads.options.forms import ResumeForm

CALLS_SET_UP_AT_ONCE = 20_000
OTHER_CALLS_SHOWN = 50


def run_in(study: Study, pk: int) -> Run:
    return get_object_or_404(study.runs.select_related("respondent", "ledger"), pk=pk)


@contextmanager
def errors_shown(request: ConsoleRequest, form: type[Form] = RunForm) -> Iterator[None]:
    """`form` has the fields that a message may name."""
    try:
        yield
    except BystanderError as error:
        messages.error(request, for_console(str(error), labels_of(form)))


def warn_in_console(request: ConsoleRequest, warning: str) -> None:
    messages.warning(request, for_console(warning, labels_of(RunForm)))


def ring_or_warn(request: ConsoleRequest, workload: Workload) -> None:
    """With the queue down it is stored all the same, and an error would let its form be sent again."""
    try:
        enqueue(workload)
    except BystanderError as error:
        warn_in_console(request, str(error))


def checked(form: Form) -> Form:
    if not form.is_valid():
        raise BystanderError(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
    return form


def limits_posted(request: ConsoleRequest, ledger: Ledger) -> dict[str, Any]:
    """The budget and the deadline of a form that resumes a workload."""
    form = checked(ResumeForm(request.POST))
    for field in form:
        is_emptied = field.name in request.POST and form.cleaned_data[field.name] is None
        if is_emptied and getattr(ledger, field.name) is not None:
            raise BystanderError(f"{field.label}: A limit can be raised, but not taken away. Nothing was resumed.")
    return form.cleaned_data


@contextmanager
def acting_as_shown(request: ConsoleRequest, run: Run) -> Iterator[None]:
    """Refuses a form from a page that showed the run in another state, or with other limits."""
    with transaction.atomic():
        require_unchanged(request, progress_of(lock(run)).terms, "The run")
        yield


def calls_found(request: ConsoleRequest, attempts: QuerySet[Attempt]) -> QuerySet[Attempt]:
    """By any word that the table shows, or that the item holds."""
    worded = attempts.alias(
        outcome_shown=Replace("outcome", Value("_"), Value(" ")),
        sample_shown=Concat(Value("sample "), Cast("sample__number", CharField())),
    )
    shown = ("sample__item__key", "sample__part", "sample_shown", "step", "outcome_shown", "reply", "error")
    return searched(request, worded, *shown, "sample__item__text")


@study_view
@require_safe
def runs_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    runs = study.runs.select_related("respondent", "ledger").order_by("-pk")
    page = page_of(request, searched(request, runs, "respondent__label", "settings__name", "group"))
    rows = progress_of_each(page)
    context = {
        "study": study,
        "page": page,
        "runs": rows,
        "others": searched(request, study.respondents.filter(kind="model", run=None).order_by("pk"), "label"),
        "is_live": any(progress.is_live for progress in rows),
        "trouble": trouble_with(rows),
    }
    return render(request, "runs/runs.html", context)


@owner_view
@require_http_methods(["GET", "HEAD", "POST"])
def new_run_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    """Nothing is spent on settings whose estimate has not been shown."""
    form = RunForm(study, request.POST, request.FILES) if request.method == "POST" else RunForm(study)
    if form.is_valid() and form.estimate and request.POST.get("start") == form.digest:
        if form.estimate.calls > CALLS_SET_UP_AT_ONCE:
            arguments = {"options": form.options.model_dump(mode="json")}
            return redirect(start_job(jobs.start_large_run, study=study, user=request.user, arguments=arguments))
        with errors_shown(request):
            warn = partial(warn_in_console, request)
            [run] = actions.start_runs(study, [form.options.plan()], actor=request.user.get_username(), warn=warn)
            ring_or_warn(request, run)
            return redirect(run)
    context = {"study": study, "form": form, "has_changed": "start" in request.POST}
    return render(request, "runs/new.html", context)


@study_view
@require_safe
def run_page(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    run = run_in(study, pk)
    attempts, outcome = run.ledger.attempts.all(), request.GET.get("outcome", "")
    counts = dict(attempts.values_list("outcome").annotate(Count("pk")))
    listed = attempts.filter(outcome=outcome) if outcome in Outcome.values else attempts
    listed = calls_found(request, listed)
    progress = progress_of(run)
    context = {
        "study": study,
        "run": run,
        "progress": progress,
        "trouble": trouble_with([progress]),
        "settings": settings_of(run, reported_models(attempts).get(run.ledger_id, [])),
        "positions": position_shares(run),
        "filters": [(value, label, counts[value]) for value, label in Outcome.choices if value in counts],
        "outcome": outcome,
        "page": page_of(
            request, listed.select_related("sample__item").defer("request", "body", "details").order_by("-pk")
        ),
        "audit_form": AuditForm(),
    }
    return render(request, "runs/run.html", context)


@study_view
@require_safe
def run_progress(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    progress = progress_of(run_in(study, pk))
    if "HX-Request" in request.headers and request.GET.get("stage") != progress.stage:
        return HttpResponseClientRefresh()
    return render(
        request, "runs/live.html", {"study": study, "progress": progress, "trouble": trouble_with([progress])}
    )


@study_view
@require_safe
def attempt_page(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    attempt = get_object_or_404(Attempt, sample__run__study=study, pk=pk)
    assert attempt.sample
    run, item = attempt.sample.run, attempt.sample.item
    others = Attempt.objects.filter(sample__run=run, sample__item=item).select_related("sample__item")
    context = {
        "study": study,
        "tab": "runs",
        "attempt": attempt,
        "run": run,
        "item": item.in_language(run.design.language),
        "prompt": prompt_in(attempt.request),
        "answers": answers_side_by_side(run, item),
        "others": others.defer("request", "reply", "body", "details").order_by("sample", "pk")[:OTHER_CALLS_SHOWN],
        "request_json": json.dumps(attempt.request, indent=2, ensure_ascii=False),
        "details_json": json.dumps(attempt.details, indent=2, ensure_ascii=False),
    }
    return render(request, "runs/attempt.html", context)


@reviewer_view
@require_POST
def pause(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    with errors_shown(request):
        actions.pause_run(run := run_in(study, pk), actor=request.user.get_username())
    return redirect(run)


@owner_view
@require_POST
def resume(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    run = run_in(study, pk)
    with errors_shown(request), acting_as_shown(request, run):
        actions.resume_run(run, actor=request.user.get_username(), **limits_posted(request, run.ledger))
    return redirect(run)


@owner_view
@require_POST
def cancel(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    run = run_in(study, pk)
    consequence = f"{counted(progress_of(run).owed, 'sample')} will not be asked for. What is answered stays."
    if page := confirmation(request, f"Cancel the rest of {run}?", consequence, "Cancel the rest"):
        return page
    with errors_shown(request), acting_as_shown(request, run):
        actions.cancel_run(run, actor=request.user.get_username())
    return redirect(run)


@owner_view
@require_POST
def retry(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    run = run_in(study, pk)
    with errors_shown(request), acting_as_shown(request, run):
        count = actions.retry_failures(run, actor=request.user.get_username(), **limits_posted(request, run.ledger))
        messages.success(request, f"{counted(count, 'failed sample')} will be asked for again.")
    return redirect(run)


@owner_view
@require_POST
def reparse(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    return redirect(start_job(jobs.reparse, study=study, user=request.user, arguments={"run_id": run_in(study, pk).pk}))


@owner_view
@require_POST
def audit(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    run = run_in(study, pk)
    with errors_shown(request):
        given = checked(AuditForm(request.POST)).cleaned_data
        return redirect(audit_advice(run, actor=request.user.get_username(), slug=given["slug"], size=given["items"]))
    return redirect(run)
