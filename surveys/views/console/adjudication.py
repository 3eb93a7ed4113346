"""The console's Adjudication tab: the queue, the page on which a reviewer rules, and the raters' agreement."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods, require_safe

from annotation.accounts.roles import require_role
from annotation.console.pages import PAGE_SIZE, ConsoleRequest, study_view
from annotation.console.stale_forms import StalePageError, require_unchanged
from annotation.errors import BystanderError
from annotation.models import Item, Role, Study
from annotation.questions.instrument import Section
from annotation.respondents.references import rulings_in_force
from annotation.studies.lifecycle import lock_study
from surveys.adjudication.disputes import adjudication_queue
from surveys.adjudication.evidence import QuestionCase, cases_of
from surveys.adjudication.rater_agreement import agreement_of_raters, all_together
from surveys.adjudication.rulings import as_put_to_reviewer, set_reference, undo_ruling
from surveys.flow.forms import PageForm
from surveys.flow.own_questions import has_random_sides, sides_for
from surveys.flow.posted_answers import as_form

SHOWN = {"answers_shown": 20, "raters_named": 6}  # to one question, and beside one answer. More are only counted.


@study_view
@require_safe
def queue_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    """Lists the items that wait for a ruling or, with `?show=decided`, those that have one."""
    waiting = {dispute.item_id: dispute.waiting for dispute in adjudication_queue(study)}
    decided: dict[int, list[str]] = {}
    for item_id, key in rulings_in_force(study).order_by("item__position", "pk").values_list("item", "question"):
        decided.setdefault(item_id, []).append(key)
    shows_decided = request.GET.get("show") == "decided"
    listed = decided if shows_decided else waiting
    page = Paginator(list(listed), PAGE_SIZE).get_page(request.GET.get("page"))
    items = study.items.filter(pk__in=list(page)).order_by("position")
    context = {
        "study": study,
        "shown": "decided" if shows_decided else "waiting",
        "counts": {"waiting": len(waiting), "decided": len(decided)},
        "page": page,
        "rows": [(item, listed[item.pk], url_of(study, item.pk, listed[item.pk][0])) for item in items],
    }
    return render(request, "desk/adjudication.html", context)


@study_view
@require_safe
def agreement_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    raters = agreement_of_raters(study)
    page = Paginator(raters, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"study": study, "shown": "agreement", "page": page, "together": all_together(raters)}
    return render(request, "desk/agreement.html", context)


@study_view
@require_http_methods(["GET", "HEAD", "POST"])
def ruling_page(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    """Shows an item with its raters' answers, and takes a ruling on one question about it."""
    item = get_object_or_404(study.items, pk=pk)
    error = ""
    if request.method == "POST":
        require_role(request.user, study, Role.REVIEWER)
        try:
            return carry_out(request, item)
        except BystanderError as refusal:  # a stale page too, so that the reason which was typed is not lost
            error = str(refusal)
    sides = reviewers_sides(item)
    cases = cases_of(item, sides)
    case = chosen_case(request, cases)
    context = {"study": study, "item": item, "cases": cases, "case": case, "error": error, **SHOWN}
    pair = {"sides": sides, "has_random_sides": has_random_sides(study)}
    form = form_context(request, item, case) if case else {}
    return render(request, "desk/ruling.html", context | pair | form)


def reviewers_sides(item: Item) -> tuple[str, ...]:
    """A ruling outweighs the raters, so it is as blind as they were. All reviewers see the same, as they confer."""
    return sides_for(item.study, item, "reviewers")


def chosen_case(request: ConsoleRequest, cases: list[QuestionCase]) -> QuestionCase | None:
    """The question that the form or the address names, or else the first that waits."""
    decidable = [case for case in cases if case.is_decidable]
    key = request.POST.get("_question") or request.GET.get("question")
    named = [case for case in decidable if case.question.key == key]
    if request.method == "POST" and not named:
        return None
    return next(iter(named or [case for case in decidable if case.is_waiting] or decidable), None)


def sections_asking(case: QuestionCase, item: Item) -> list[Section]:
    return [Section("", [as_put_to_reviewer(case.question, item)])]


def form_context(request: ConsoleRequest, item: Item, case: QuestionCase) -> dict[str, Any]:
    sections = sections_asking(case, item)
    if request.method == "POST" and "_undo" not in request.POST:
        form = PageForm(sections, item.piped_values, request.POST)
    else:
        current = as_form(sections, case.in_force[0].answers) if case.in_force else None
        form = PageForm(sections, item.piped_values, current)
    return {"form": form, "reason": request.POST.get("_reason", ""), "state": as_seen(case)}


def as_seen(case: QuestionCase) -> list[object]:
    """What a reviewer must see again if it changes before they rule."""
    return [case.in_force, {answer for answer, _ in case.raters_by_answer}]


@transaction.atomic
def carry_out(request: ConsoleRequest, item: Item) -> HttpResponse:
    """Sets or undoes the reference, and sends the reviewer on."""
    study, actor = item.study, request.user.get_username()
    lock_study(study)
    case = chosen_case(request, cases_of(item, reviewers_sides(item)))
    if case is None:
        raise StalePageError("That form names no question of this study.")
    require_unchanged(request, as_seen(case), "A rater's answer or the reference")
    if "_undo" in request.POST:
        if not case.in_force:
            raise BystanderError("There is no ruling to undo.")
        undo_ruling(case.in_force[0], actor=actor)
        messages.success(request, f"The ruling on item {item} is undone.")
        return redirect(url_of(study, item.pk, case.question.key))
    form = PageForm(sections_asking(case, item), item.piped_values, request.POST)
    if form.errors:
        raise BystanderError("Give the answer that is to be the reference.")
    values = {key: value for key, value in form.answers.items() if value is not None}
    set_reference(item, values, reason=request.POST.get("_reason", ""), actor=actor)
    messages.success(request, f"The reference for item {item} is set.")
    return redirect("adjudication-next", study.slug, item.pk)


@study_view
@require_safe
def next_in_queue(request: ConsoleRequest, study: Study, pk: int) -> HttpResponse:
    """Leads to the next question that waits: on this item, a later one or an earlier one. With `?pass`, not this."""
    item = get_object_or_404(study.items, pk=pk)
    queue = [one for one in adjudication_queue(study) if one.item_id != item.pk or "pass" not in request.GET]
    following = next((one for one in queue if one.position >= item.position), queue[0] if queue else None)
    if following is None:
        return redirect("adjudication", study.slug)
    return redirect(url_of(study, following.item_id, following.waiting[0]))


def url_of(study: Study, item_id: int, question_key: str) -> str:
    return f"{reverse('ruling', args=[study.slug, item_id])}?{urlencode({'question': question_key})}"
