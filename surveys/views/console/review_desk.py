"""The review desk: the list of participants, and the evidence on each."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from annotation.accounts.roles import require_role
from annotation.console.pages import ConsoleRequest, owner_view, page_of, search_words, searched, study_view
from annotation.console.stale_forms import require_unchanged
from annotation.errors import BystanderError
from annotation.models import Respondent, Role, Study
from annotation.questions.readable_answers import readable_answers
from annotation.respondents.queries import count_by_standing, people
from annotation.studies.lifecycle import lock_study
from surveys.allocation.conditions import conditions_of_raters
from surveys.checks.check_verdicts import verdicts
from surveys.fieldwork.pace import page_names
from surveys.fieldwork.progress import UNDER_WAY, UNFINISHED, count_without_outcome, people_with_progress
from surveys.panel.answering import REVISED
from surveys.privacy.erasure import erase, erase_due_identifiers, known_as
from surveys.privacy.restored_copies import copies_holding
from surveys.review.decisions import latest_batch, name_or_count, review_many, review_queue, undo, warnings_on
from surveys.review.evidence import count_responses, gold_sheets, sheets_beside_others

QUEUE = "queue"


def selections(study: Study) -> dict[str, QuerySet[Respondent]]:
    """The desk's filters, by their value in the address."""
    by_standing = {standing: people(study).filter(standing=standing) for standing in Respondent.Standing.values}
    without_outcome = people_with_progress(study, timezone.now()).filter(participant__outcome="")
    by_progress = {progress: without_outcome.filter(progress=progress) for progress in (UNDER_WAY, UNFINISHED)}
    return {QUEUE: review_queue(study), "": people(study), **by_standing, **by_progress}


def selection_counts(study: Study) -> dict[str, int]:
    standings = count_by_standing(study)
    progress = count_without_outcome(study, timezone.now())
    counts = {QUEUE: review_queue(study).count(), "": sum(standings.values()), **standings}
    return counts | {name: progress[name] for name in (UNDER_WAY, UNFINISHED)}


@study_view
@require_http_methods(["GET", "HEAD", "POST"])
def participant_list(request: ConsoleRequest, study: Study) -> HttpResponse:
    selected = [int(pk) for pk in request.POST.getlist("selected") if pk.isdecimal() and len(pk) < 18]
    error = ""
    if request.method == "POST":
        error = apply_posted_decision(request, study, people(study).filter(pk__in=selected))
        if not error:
            return redirect(request.get_full_path())
    erase_due_identifiers(study)
    filters = selections(study)
    standing = request.GET.get("standing", "")
    shown = filters.get(standing, people(study))
    rows = searched(request, shown, "label", "cohort")
    words = search_words(request)
    if words and request.role == Role.OWNER:  # as when someone asks to be erased
        with suppress(BystanderError):  # nobody has that id
            rows |= shown.filter(pk__in=[respondent.pk for respondent in known_as(study, words)])
    order = "pk" if standing == QUEUE else "-pk"
    page = page_of(request, rows.order_by(order).values_list("pk", flat=True))
    listed = people_with_progress(study, timezone.now()).filter(pk__in=list(page)).select_related("participant")
    listed = listed.annotate(response_count=count_responses()).order_by(order)
    identifier = "name" if study.spec.is_panel else "platform id"
    context = {
        "study": study,
        "standing": standing if standing in filters else "",
        "counts": selection_counts(study),
        "page": page,
        "rows": [(respondent, as_decided_on(respondent)) for respondent in listed],
        "selected": selected,
        "search_label": f"Pseudonym or {identifier}" if request.role == Role.OWNER else "Pseudonym",
    }
    return render(request, "desk/list.html", context | form_state(request, people(study), error))


@study_view
@require_http_methods(["GET", "HEAD", "POST"])
def participant_page(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    respondent = get_object_or_404(people_with_progress(study, timezone.now()), pk=pk)
    only = people(study).filter(pk=pk)
    is_in_queue = QUEUE in request.GET
    queue = review_queue(study).exclude(pk=pk).order_by("pk")
    following = queue.filter(pk__gt=pk).first() or queue.first()
    onward = f"{reverse('participant', args=[study.slug, following.pk])}?{QUEUE}" if following else None
    undoable = people(study) if is_in_queue else only  # in the queue, the last decision was on the page before
    error = ""
    if request.method == "POST":
        error = apply_posted_decision(request, study, only, undoable)
        if not error:
            if is_in_queue and "undo" not in request.POST:
                return redirect(onward or f"{reverse('participants', args=[study.slug])}?standing={QUEUE}")
            return redirect(request.get_full_path())
    context = {"study": study, "onward": onward, "waiting": queue.count(), "state": as_decided_on(respondent)}
    context |= form_state(request, undoable, error)
    return render(request, "desk/participant.html", context | evidence_context(request, respondent))


def apply_posted_decision(
    request: ConsoleRequest, study: Study, chosen: QuerySet[Respondent], undoable: QuerySet[Respondent] | None = None
) -> str:
    """Carry out the posted decision or undo. Returns the error, if there is one."""
    require_role(request.user, study, Role.REVIEWER)
    actor, decision = request.user.get_username(), request.POST.get("decision")
    try:
        if "undo" in request.POST:
            names = undo(people(study) if undoable is None else undoable, request.POST["undo"], actor=actor)
            messages.success(request, f"The decision on {name_or_count(names)} is undone.")
        elif decision in ("include", "exclude"):
            review_as_shown(request, study, chosen, include=decision == "include")
        else:
            return "Choose whether to include or exclude."
    except BystanderError as error:
        return str(error)
    return ""


def review_as_shown(request: ConsoleRequest, study: Study, chosen: QuerySet[Respondent], *, include: bool) -> None:
    with transaction.atomic():
        lock_study(study)
        respondents = list(chosen.select_related("study"))
        for respondent in respondents:
            require_unchanged(request, as_decided_on(respondent), f"The standing of {respondent}", respondent.pk)
        reason = request.POST.get("reason", "")
        review_many(respondents, include=include, reason=reason, actor=request.user.get_username())
    standing = Respondent.Standing.INCLUDED if include else Respondent.Standing.EXCLUDED
    decided = [respondent for respondent in respondents if respondent.standing == standing]
    if decided:
        messages.success(request, f"{name_or_count(decided)} {'is' if len(decided) == 1 else 'are'} now {standing}.")
    for warning in warnings_on(respondents, include=include):
        messages.warning(request, warning)


def as_decided_on(respondent: Respondent) -> list[object]:
    """What a reviewer sees of someone, and must see again if it changes before they decide."""
    return [respondent.status, respondent.reasons]


def form_state(request: ConsoleRequest, undoable: QuerySet[Respondent], error: str) -> dict[str, Any]:
    batch = latest_batch(undoable)
    decided = list(undoable.filter(decisions__batch=batch)) if batch else []
    return {"error": error, "reason": request.POST.get("reason", ""), "batch": batch, "decided": name_or_count(decided)}


def evidence_context(request: ConsoleRequest, respondent: Respondent) -> dict[str, Any]:
    study = respondent.study
    participant = getattr(respondent, "participant", None)
    context: dict[str, Any] = {"respondent": respondent, "participant": participant}
    context["audit_entries"] = (
        respondent.audit_entries.exclude(action=REVISED).select_related("respondent").order_by("-pk")
    )
    if respondent.has_left:
        return context
    page = page_of(request, respondent.responses.select_related("item").order_by("pk"))
    sheets = sheets_beside_others(respondent, list(page))
    if participant:
        sheets += gold_sheets(participant)
        context["condition"] = conditions_of_raters(study, participant.pk).get(participant.pk, "")
        context["verdicts"] = verdicts(participant)
        context["timings"] = list(zip(page_names(study, participant.pages), participant.pages, strict=True))
    demographics = readable_answers(study.demographics, respondent.demographics, {})
    return context | {"page": page, "sheets": sheets, "demographics": demographics}


@owner_view
@require_POST
def erase_participant(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    respondent = get_object_or_404(people(study), pk=pk)
    if not request.POST.get("confirm"):
        messages.error(request, "Nothing was erased. Tick the box to confirm.")
        return redirect("participant", study.slug, pk)
    if copies_holding(respondent):
        messages.warning(request, "A restored copy of this study still holds them. Its owner must erase them there.")
    erase(respondent, actor=request.user.get_username())
    messages.success(request, f"{respondent} is erased. The log notes that it was done.")
    return redirect("participants", study.slug)
