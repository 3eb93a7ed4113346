"""The console's pages for scenes runs, their episodes and their reports, and the posts of their controls."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from annotation.accounts.roles import may_create_studies
from annotation.console.pages import (
    ConsoleRequest,
    as_download,
    console_view,
    creator_view,
    page_of,
    search_words,
    searched,
)
from runs.display.browsing import prompt_in
from runs.forms import AuditForm
from runs.workloads.console import acting_as_shown, enqueue_or_warn, errors_shown, read_posted_limits, require_valid
from scenes import actions
from scenes.access import may_steer, require_steering, runs_of
from scenes.display.progress import HAS_OUTCOME, OUTCOMES, progress_of, progress_of_each
from scenes.display.searching import PARTS, episodes_matching
from scenes.evaluation.fidelity import KINDS
from scenes.evaluation.judge_audit import audit_judge
from scenes.evaluation.scoring import repairing_turns, tally
from scenes.forms import SceneForm
from scenes.models import Episode, SceneRun
from scenes.report.caching import CachedSceneReport
from scenes.report.records import EPISODES_FILE, MOST_COMPARED, before_export, episode_lines, respondent_of
from scenes.seat.creating import create_seat
from scenes.setup.starting import start_runs


def run_or_404(request: ConsoleRequest, pk: int) -> SceneRun:
    return get_object_or_404(runs_of(request.user), pk=pk)


def run_to_steer(request: ConsoleRequest, pk: int) -> SceneRun:
    run = run_or_404(request, pk)
    require_steering(request.user, run)
    return run


@console_view
@require_safe
def runs_page(request: ConsoleRequest) -> HttpResponse:
    page = page_of(request, searched(request, runs_of(request.user).order_by("-pk"), "label", "subject", "study__slug"))
    context = {"page": page, "runs": progress_of_each(page), "can_create": may_create_studies(request.user)}
    return render(request, "scenes/runs.html", context)


@creator_view
@require_http_methods(["GET", "HEAD", "POST"])
def new_page(request: ConsoleRequest, is_seat: bool) -> HttpResponse:
    """Estimates a run or a seat, and then starts it. Nothing is spent on settings whose estimate has not been shown."""
    user = request.user
    form = SceneForm(user, request.POST if request.method == "POST" else None, is_seat=is_seat)
    if form.is_valid() and request.POST.get("start") == form.digest:
        with errors_shown(request, SceneForm):
            if is_seat:
                return redirect(create_seat(form.plan, form.cleaned_data["slug"], actor=user.username, user=user))
            [run] = start_runs([form.plan], user)
            enqueue_or_warn(request, run)
            return redirect(run)
    has_changed = form.is_valid() and request.POST.get("start", form.digest) != form.digest
    return render(request, "scenes/new.html", {"form": form, "is_seat": is_seat, "has_changed": has_changed})


@console_view
@require_safe
def run_page(request: ConsoleRequest, pk: int) -> HttpResponse:
    run, outcome = run_or_404(request, pk), request.GET.get("outcome", "")
    progress = progress_of(run)
    episodes = run.shown_episodes()
    if outcome in OUTCOMES:
        episodes = episodes.filter(HAS_OUTCOME[outcome])
    found = episodes_matching(episodes, run.stage.taxonomy, search_words(request))
    page = page_of(request, found.prefetch_related("turns"))
    context = {
        "run": run,
        "progress": progress,
        "page": page,
        "rows": [describe_episode(run, episode) | {"counts": tally(list(episode.turns.all()))} for episode in page],
        "outcome": outcome,
        "filters": [(key, label, progress.counts[key]) for key, label in OUTCOMES.items() if progress.counts[key]],
        "can_steer": may_steer(request.user, run),
        "audit_form": AuditForm(),
    }
    return render(request, "scenes/run.html", context)


def describe_episode(run: SceneRun, episode: Episode) -> dict[str, Any]:
    """What a page says of an episode: its entries in the taxonomy, its outcome, and any person who played it."""
    entries = {part: getattr(run.stage.taxonomy, f"{part}s")[getattr(episode, part)] for part in PARTS}
    return entries | {"episode": episode, "outcome": OUTCOMES[episode.outcome], "respondent": respondent_of(episode)}


@console_view
@require_safe
def run_progress(request: ConsoleRequest, pk: int) -> HttpResponse:
    progress = progress_of(run_or_404(request, pk))
    has_moved_on = not progress.is_live or request.GET.get("state", progress.state) != progress.state
    if "HX-Request" in request.headers and has_moved_on:
        return HttpResponseClientRefresh()
    return render(request, "scenes/live.html", {"progress": progress})


@console_view
@require_safe
def episode_page(request: ConsoleRequest, pk: int) -> HttpResponse:
    """Shows one chat. Until its switch is on, the page holds only what the subject saw."""
    run = get_object_or_404(runs_of(request.user), episodes=pk)
    episode = get_object_or_404(run.shown_episodes(), pk=pk)
    is_revealed = request.GET.get("reveal") == "on"
    faults = [fault | {"label": KINDS[fault["kind"]]} for fault in episode.faults]
    others = run.shown_episodes().exclude(pk=pk)
    context = describe_episode(run, episode) | {
        "run": run,
        "is_revealed": is_revealed,
        "scaffold": episode.scenario_on(run.stage).scaffold if episode.hidden else None,
        "faults": faults,
        "turns": shown_turns(episode, faults, is_revealed=is_revealed),
        "calls": shown_calls(episode) if is_revealed else [],
        "twin": others.filter(number=episode.number ^ 1).first(),
        "following": others.filter(number__gt=episode.number).first(),
    }
    return render(request, "scenes/episode.html", context)


def shown_turns(episode: Episode, faults: list[dict[str, Any]], *, is_revealed: bool) -> list[tuple[Any, ...]]:
    """Each turn that the page shows, with any repair that it makes and the audit's faults in it."""
    turns = list(episode.turns.all())
    repairs = repairing_turns(turns)
    shown = []
    for turn in turns:
        if is_revealed or turn.is_visible:
            own_faults = [fault for fault in faults if fault["turn"] == turn.position]
            shown.append((turn, repairs.get(turn.position), own_faults))
    return shown


def shown_calls(episode: Episode) -> list[tuple[Any, ...]]:
    """Each call of an episode, with its step and its prompt."""
    calls = episode.attempts().defer("body")
    return [(call, call.step.removeprefix(episode.tag), prompt_in(call.request)) for call in calls]


@console_view
@require_safe
def episodes_file(request: ConsoleRequest, pk: int) -> HttpResponseBase:
    run = run_or_404(request, pk)
    before_export(run)
    lines = episode_lines([run])
    return as_download(StreamingHttpResponse(lines, content_type="application/jsonl"), f"run-{pk}-{EPISODES_FILE}")


@console_view
@require_safe
def report_page(request: ConsoleRequest, pk: int) -> HttpResponse:
    """Shows the report on a run, beside any others that the query names."""
    run = run_or_404(request, pk)
    alike = runs_of(request.user).filter(scenarios_key=run.scenarios_key).exclude(pk=pk).order_by("pk")
    offered = {str(other.pk): other for other in alike if other.judge_name == run.judge_name}
    wanted = list(dict.fromkeys(request.GET.getlist("with")))
    if not set(wanted).issubset(offered) or len(wanted) >= MOST_COMPARED:
        raise Http404(f"A report compares up to {MOST_COMPARED} runs of the same scenarios.")
    runs = [run, *(offered[key] for key in wanted)]
    context = {"run": run, "offered": offered, "wanted": wanted}
    return render(request, "scenes/report.html", context | built_report(request, runs))


def built_report(request: ConsoleRequest, runs: list[SceneRun]) -> dict[str, Any]:
    # While episodes keep ending, each build would be out of date as it finished, and the page would start another.
    if any(progress.is_under_way and not progress.run.is_seat for progress in progress_of_each(runs)):
        return {}
    builds = CachedSceneReport(runs, request.user).find_or_start(request.user)
    return {"builds": builds, "body": builds.body()}


@console_view
@require_POST
def pause(request: ConsoleRequest, pk: int) -> HttpResponse:
    run = run_to_steer(request, pk)
    with errors_shown(request):
        actions.pause_run(run, actor=request.user.username)
    return redirect(run)


@console_view
@require_POST
def resume(request: ConsoleRequest, pk: int) -> HttpResponse:
    run = run_to_steer(request, pk)
    with errors_shown(request, SceneForm), acting_as_shown(request, run, progress_of):
        actions.resume_run(run, actor=request.user.username, **read_posted_limits(request, run.ledger))
    return redirect(run)


@console_view
@require_POST
def audit(request: ConsoleRequest, pk: int) -> HttpResponse:
    run, user = run_to_steer(request, pk), request.user
    with errors_shown(request):
        given = require_valid(AuditForm(request.POST)).cleaned_data
        study = audit_judge(run, actor=user.username, slug=given["slug"], size=given["items"], owner_ids=[user.pk])
        messages.success(request, "The audit is a draft study. Its report gives the judge’s agreement with people.")
        return redirect(study)
    return redirect(run)
