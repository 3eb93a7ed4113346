"""Turns a rater's step, or their last page, into HTML."""

from collections.abc import Hashable, Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone

from annotation.models import Item, Study
from annotation.spec.platforms import PLATFORMS
from annotation.studies.text_direction import direction_of
from surveys.flow.consent import consent_form
from surveys.flow.forms import PageForm
from surveys.flow.pages import PageLayout, Step, is_skipped, sections_of
from surveys.flow.saved_answers import may_look_back, saved_form
from surveys.flow.submitting import skips_left
from surveys.models import Participant
from surveys.recruitment.platforms import completion_url
from surveys.views.rater.fragments import stencilled

LONG_ITEM_CHARACTERS = 280  # more would cover a phone's screen if it stayed in view


def show_consent(
    request: HttpRequest, study: Study, hidden: dict[str, str], *, is_outdated: bool, is_trial: bool = False
) -> HttpResponse:
    template = "rater/consent.html"
    if request.method != "POST" and len(study.spec.languages) == 1:  # links to other languages repeat the address
        return stencilled(
            template, blank_consent_context, study, hidden | {"action": request.get_full_path()}, is_trial
        )
    posted = request.POST if request.method == "POST" and not is_outdated else None
    facts = {"is_outdated": is_outdated, "is_trial": is_trial}
    return render(request, template, consent_context(study, hidden, posted) | facts)


def consent_context(study: Study, hidden: Mapping[str, str], posted: QueryDict | None = None) -> dict[str, Any]:
    return {"study": study, "form": consent_form(posted), "hidden": hidden}


def blank_consent_context(study: Study, texts: Mapping[str, str], is_trial: bool) -> dict[str, Any]:
    hidden = dict(texts)
    action = hidden.pop("action")
    return consent_context(study, hidden) | {"action": action, "is_trial": is_trial}


def form_of(current: Step, posted: QueryDict | None = None) -> PageForm:
    return PageForm(current.sections, current.piped_values, posted)


def is_long(item: Item | None) -> bool:
    return item is not None and len(item.text) + 40 * item.text.count("\n") > LONG_ITEM_CHARACTERS


def look_of(study: Study, item: Item | None) -> dict[str, Any]:
    return {"is_long": is_long(item), "direction": direction_of(item.text, study.language) if item else ""}


def step_context(study: Study, current: Step, form: PageForm | None = None) -> dict[str, Any]:
    return {
        "study": study,
        "step": current,
        "form": form or form_of(current),
        "hidden": {"_step": current.name},
        "traps": [check for check in study.spec.checks if check.sets_trap],
        **look_of(study, current.item),
    }


def own_links(participant: Participant) -> dict[str, str]:
    """A page that has `current_url` loads the script, which drops the draft of any other page."""
    return {"current_url": participant.current_url, "withdraw_url": participant.withdrawal_url}


def skipping(participant: Participant, current: Step) -> dict[str, Any]:
    left = skips_left(participant) if current.item else None
    has_skipped = participant.steps_done > 0 and is_skipped(participant.pages[participant.steps_done - 1])
    return {"skips_left": left, "can_skip": bool(left), "has_skipped": has_skipped}


def ways_out(participant: Participant, current: Step) -> dict[str, Any]:
    return own_links(participant) | skipping(participant, current)


def show_step(
    request: HttpRequest, study: Study, participant: Participant, current: Step, posted: QueryDict | None = None
) -> HttpResponse:
    template = f"rater/{current.kind}.html"
    if posted is not None or current.option_order:  # then it is like nobody else's
        context = step_context(study, current, form_of(current, posted))
        return render(request, template, context | ways_out(participant, current))
    own = own_links(participant) | {"name": current.name}
    texts = current.piped_values | {f"{{{name}}}": text for name, text in own.items()}  # no column's name has braces
    facts = skipping(participant, current) | look_of(study, current.item)
    return stencilled(template, blank_step_context, study, texts, current.layout, *facts.items())


def blank_step_context(
    study: Study, texts: Mapping[str, str], layout: PageLayout, *facts: tuple[str, Hashable]
) -> dict[str, Any]:
    item = (
        Item(key=texts["id"], text=texts["text"], scenario=texts["scenario"], columns=texts) if "id" in texts else None
    )
    sections = sections_of(study, layout.kind, layout.check_keys)
    step = Step(**vars(layout), name=texts["{name}"], sections=sections, item=item)
    links = {"current_url": texts["{current_url}"], "withdraw_url": texts["{withdraw_url}"]}
    return step_context(study, step) | dict(facts) | links


def show_saved(
    request: HttpRequest, study: Study, participant: Participant, step: Step, *, is_resent: bool
) -> HttpResponse:
    """A page that they have left, which can no longer be changed. What they skipped is not put before them again."""
    if step.is_skipped or not may_look_back(participant, timezone.now()):
        template, context = "rater/passed.html", {"study": study, "step": step}
    else:
        form = PageForm(step.sections, step.piped_values, saved_form(participant, step), is_saved=True)
        template, context = f"rater/{step.kind}.html", step_context(study, step, form)
    saved = {"is_saved": True, "is_resent": is_resent, "hidden": {"_step": step.name, "_saved": "1"}}
    return render(request, template, context | saved | own_links(participant))


def show_code(study: Study, participant: Participant) -> HttpResponse:
    links = own_links(participant) | {"completion_url": completion_url(participant)}
    texts = {name: url for name, url in links.items() if url}
    return stencilled("rater/done.html", code_context, study, texts, participant.platform)


def code_context(study: Study, texts: Mapping[str, str], platform: str) -> dict[str, Any]:
    return {"study": study, "code": study.spec.completion.code, "platform": PLATFORMS.get(platform), **texts}
