"""A walk through the study as a rater meets it. The address holds all its state, so nothing is stored."""

from random import Random
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import translation
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods, require_safe

from annotation.console.pages import ConsoleRequest, as_download, study_view
from annotation.models import Item, Role, Study
from annotation.spec.conditions import all_conditions
from surveys.allocation.conditions import within
from surveys.flow.consent import consent_form
from surveys.flow.entry import new_token
from surveys.flow.pages import checks_asked_on, current_step, plan_pages
from surveys.models import Participant
from surveys.questionnaire import parts_of, questionnaire_html
from surveys.recruitment.platforms import Arrival
from surveys.views.rater.guard import activate_language, wanted_language
from surveys.views.rater.notices import exit_context, show_notice
from surveys.views.rater.rendering import form_of, step_context


@study_view
@require_http_methods(["GET", "HEAD", "POST"])
def preview(request: ConsoleRequest, study: Study) -> HttpResponse:
    with translation.override(settings.LANGUAGE_CODE):
        return preview_page(request, activate_language(study, wanted_language(request, study.spec.languages)))


def preview_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    """Show the page whose number is in the address. The consent page is 0."""
    seed, page = request.GET.get("seed") or new_token()[:8], request.GET.get("page", "")
    number = int(page) if page.isdecimal() and len(page) < 6 else 0
    onward = f"{request.path}?{urlencode({'lang': study.language, 'seed': seed, 'page': str(number + 1)})}"
    posted = request.POST if request.method == "POST" else None
    participant = made_up_rater(study, seed, steps_done=number - 1)
    source = study.spec.recruitment.source
    arrival = Arrival(source, "preview") if source != "link" else Arrival()
    # A code earns pay, so only an owner sees it.
    withheld: dict[str, Any] = {} if request.role == Role.OWNER else {"code": "PREVIEW", "completion_url": ""}
    if number > len(participant.pages):
        context = {"study": study, "preview": {"next": ""}}
        context |= exit_context(study, Participant.Outcome.COMPLETED, arrival)
        return render(request, "rater/done.html", context | withheld)
    if number:
        step = current_step(participant)
        form, template = form_of(step, posted), f"rater/{step.kind}.html"
        context = step_context(study, step, form) | {"can_skip": step.item and study.spec.skips_per_rater}
    else:
        form, template = consent_form(posted), "rater/consent.html"
        context = {"study": study, "form": form}
    if not number and form.answers["consent"] == "no":
        return show_notice(request, study, "no_consent", arrival, links={"preview": {"next": onward}} | withheld)
    if posted is not None and (not form.errors or "_skip" in posted):
        return redirect(onward)
    return render(request, template, context | {"preview": {"next": onward}})


def made_up_rater(study: Study, seed: str, steps_done: int) -> Participant:
    """An unsaved participant, who has the same pages whenever the seed is the same."""
    rng, spec = Random(seed), study.spec
    condition = rng.choice(all_conditions(spec)) if spec.between else ()
    items = within(study.items.filter(is_retired=False), study, condition, columns="columns")
    scenarios: dict[str | int, list[Item]] = {}
    for item in items.order_by("position").only("study", "position", "scenario"):
        scenarios.setdefault(item.scenario or item.pk, []).append(item)
    drawn = rng.sample(list(scenarios.values()), min(spec.items_per_rater, len(scenarios)))
    pages = plan_pages(study, [rng.choice(twins) for twins in drawn], rng)
    item_pages = [index for index, page in enumerate(pages) if page["kind"] == "item"]
    is_past_checks = item_pages and steps_done > item_pages[len(item_pages) // 2]
    asked = {check.key: None for check in checks_asked_on(study, "item") if is_past_checks}
    return Participant(
        study=study, token=seed, language=study.language, pages=pages, steps_done=steps_done, check_answers=asked
    )


@study_view
@require_safe
def questionnaire(request: ConsoleRequest, study: Study) -> HttpResponse:
    parts = parts_of(study)
    [part] = Paginator(parts, 1).get_page(request.GET.get("part"))
    response = HttpResponse(questionnaire_html(study, part, parts))
    which = f"-part-{part.number}-of-{len(parts)}" if len(parts) > 1 else ""
    as_download(response, f"{study.slug}-questionnaire{which}.html")
    return response
