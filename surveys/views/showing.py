"""Turns a rater's step, or their last page, into HTML."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from annotation.models import Item, Study
from annotation.platforms import PLATFORMS
from annotation.spec import HoneypotCheck
from surveys.consent import consent_form
from surveys.forms import PageForm
from surveys.models import Participant
from surveys.pages import Layout, Step, sections_of
from surveys.platforms import completion_url
from surveys.stencils import stencilled
from surveys.steps import skips_left

LONG_ITEM_CHARACTERS = 280  # more would cover a phone's screen if it stayed in view


def show_consent(request: HttpRequest, study: Study, hidden: dict[str, str], *, is_outdated: bool) -> HttpResponse:
    template = "rater/consent.html"
    if request.method != "POST" and len(study.spec.languages) == 1:  # links to other languages repeat the address
        return stencilled(template, consent_context, study, hidden)
    posted = request.POST if request.method == "POST" and not is_outdated else None
    return render(request, template, consent_context(study, hidden, posted) | {"is_outdated": is_outdated})


def consent_context(study: Study, hidden: Mapping[str, str], posted: QueryDict | None = None) -> dict[str, Any]:
    return {"study": study, "form": consent_form(posted), "hidden": hidden}


def form_of(current: Step, posted: QueryDict | None = None) -> PageForm:
    return PageForm(current.sections, current.item.piped_values if current.item else {}, posted)


def is_long(item: Item | None) -> bool:
    return item is not None and len(item.text) + 40 * item.text.count("\n") > LONG_ITEM_CHARACTERS


def step_context(study: Study, current: Step, form: PageForm | None = None) -> dict[str, Any]:
    return {
        "study": study,
        "step": current,
        "form": form or form_of(current),
        "hidden": {"_step": current.name},
        "traps": study.spec.checks_of(HoneypotCheck),
        "is_long": is_long(current.item),
    }


def ways_out(participant: Participant, current: Step) -> dict[str, Any]:
    previous = participant.pages[participant.steps_done - 1] if participant.steps_done else {}
    return {
        "withdraw_url": participant.withdrawal_url,
        "can_skip": current.item is not None and skips_left(participant) > 0,
        "has_skipped": previous.get("kind") == "item" and previous.get("is_replaced", False),
    }


def show_step(
    request: HttpRequest, study: Study, participant: Participant, current: Step, posted: QueryDict | None = None
) -> HttpResponse:
    template, facts = f"rater/{current.kind}.html", ways_out(participant, current)
    if posted is not None or current.option_order:  # then it is like nobody else's
        return render(request, template, step_context(study, current, form_of(current, posted)) | facts)
    texts = current.item.piped_values if current.item else {}
    texts |= {"{name}": current.name, "{withdraw_url}": facts.pop("withdraw_url")}  # no placeholder has these names
    facts["is_long"] = is_long(current.item)
    return stencilled(template, blank_step_context, study, texts, current.layout, *facts.items())


def blank_step_context(
    study: Study, texts: Mapping[str, str], layout: Layout, *facts: tuple[str, bool]
) -> dict[str, Any]:
    item = (
        Item(key=texts["id"], text=texts["text"], scenario=texts["scenario"], columns=texts) if "id" in texts else None
    )
    sections = sections_of(study, layout.kind, layout.check_keys)
    step = Step(**vars(layout), name=texts["{name}"], sections=sections, item=item)
    return step_context(study, step) | dict(facts) | {"withdraw_url": texts["{withdraw_url}"]}


def show_code(study: Study, participant: Participant) -> HttpResponse:
    links = {"withdraw_url": participant.withdrawal_url, "completion_url": completion_url(participant)}
    texts = {name: url for name, url in links.items() if url}
    return stencilled("rater/done.html", code_context, study, texts, participant.platform)


def code_context(study: Study, texts: Mapping[str, str], platform: str) -> dict[str, Any]:
    return {"study": study, "code": study.spec.completion.code, "platform": PLATFORMS.get(platform), **texts}
