"""Turns a rater's consent page, their steps and their last page into HTML."""

from hashlib import sha256
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone

from annotation.items.content import image_name, is_plain
from annotation.models import Item, Study
from annotation.questions.instrument import questions_in
from annotation.spec.platforms import PLATFORMS
from annotation.studies.text_direction import direction_of
from surveys.flow.consent import consent_form, consent_sections
from surveys.flow.forms import PageForm
from surveys.flow.own_questions import are_alike_for_all
from surveys.flow.pages import Step, is_skipped
from surveys.flow.saved_answers import may_look_back, saved_form
from surveys.flow.submitting import skips_left
from surveys.models import Participant
from surveys.recruitment.platforms import completion_url
from surveys.views.rater.fragments import BLANK_FORMS, BlankForm

LONG_ITEM_CHARACTERS = 280  # more would cover a phone's screen if it stayed in view
LINE_BREAK_CHARACTERS = 40  # the room that one takes there
ROOMY_ITEM_CHARACTERS = 900  # more would be a tall, narrow column on a desktop

# Spelt out, since a template is slow to find that a name is missing.
UNSET: dict[str, Any] = {
    **dict.fromkeys(["preview", "is_saved", "step", "form", "reason", "traps", "submit_label"]),
    **dict.fromkeys(["current_url", "withdraw_url", "image_url", "can_skip", "skips_left"]),
}


def show_consent(
    request: HttpRequest, study: Study, hidden: dict[str, str], *, is_outdated: bool, is_trial: bool = False
) -> HttpResponse:
    is_answered = request.method == "POST" and not is_outdated
    context = {
        "study": study,
        "form": consent_form(request.POST) if is_answered else BLANK_FORMS.form(consent_sections(), {}, "consent"),
        "hidden": hidden,
        "is_outdated": is_outdated,
        "is_trial": is_trial,
    }
    return render(request, "rater/consent.html", UNSET | context)


def show_step(
    request: HttpRequest, study: Study, participant: Participant, current: Step, posted: QueryDict | None = None
) -> HttpResponse:
    """Show the rater's current page: blank, or with what they `posted` and its errors."""
    form = blank_form_of(study, current) if posted is None else form_of(current, posted)
    context = (
        step_context(study, current, form) | ways_out(participant, current) | image_context(study, participant, current)
    )
    return render(request, f"rater/{current.kind}.html", context)


def show_saved(
    request: HttpRequest, study: Study, participant: Participant, step: Step, *, is_resent: bool
) -> HttpResponse:
    """Show a page that they have left, which cannot be changed. What they skipped is not put before them again."""
    if step.is_skipped or not may_look_back(participant, timezone.now()):
        template, context = "rater/passed.html", {"study": study, "step": step}
    else:
        form = PageForm(step.sections, step.piped_values, saved_form(participant, step), is_saved=True)
        template, context = f"rater/{step.kind}.html", step_context(study, step, form)
        context |= image_context(study, participant, step)
    saved = {"is_saved": True, "is_resent": is_resent, "hidden": {"_step": step.name, "_saved": "1"}}
    return render(request, template, context | saved | own_links(participant))


def show_done(request: HttpRequest, study: Study, participant: Participant) -> HttpResponse:
    """Thank a rater who has completed the study, and give them its code."""
    context = {
        "study": study,
        "code": study.spec.completion.code,
        "completion_url": completion_url(participant),
        "platform": PLATFORMS.get(participant.platform),
    }
    return render(request, "rater/done.html", UNSET | context | own_links(participant))


def form_of(current: Step, posted: QueryDict | None = None) -> PageForm:
    return PageForm(current.sections, current.piped_values, posted)


def blank_form_of(study: Study, current: Step) -> PageForm | BlankForm:
    if not are_alike_for_all(current.sections):
        return form_of(current)
    asked = tuple(question.key for question in questions_in(current.sections))  # a screener may rule some out
    sections_key = (sha256(study.spec_json.encode()).digest(), study.language, current.kind, asked)
    return BLANK_FORMS.form(current.sections, current.piped_values, sections_key)


def step_context(study: Study, current: Step, form: PageForm | BlankForm | None = None) -> dict[str, Any]:
    """What a step's template needs, apart from the rater's own `ways_out`."""
    item = current.item
    return UNSET | {
        "study": study,
        "step": current,
        "form": form or form_of(current),
        "hidden": {"_step": current.name},
        "traps": [check for check in study.spec.checks if check.sets_trap],
        "is_long": is_long(item) or has_pair_or_image(study, item),
        "layout": layout_of(study, item),
        "direction": direction_of(item.text, study.language) if item else "",
    }


def is_long(item: Item | None) -> bool:
    return item is not None and room_for(item) > LONG_ITEM_CHARACTERS


def room_for(item: Item) -> int:
    return len(item.text) + LINE_BREAK_CHARACTERS * item.text.count("\n")


def has_pair_or_image(study: Study, item: Item | None) -> bool:
    return item is not None and bool(study.spec.pair or study.spec.image)


def layout_of(study: Study, item: Item | None) -> str:
    """The class of a page whose item needs more of a desktop's width than the questions do."""
    if item is None:
        return ""
    if study.spec.pair:
        return "roomy paired"
    return "" if is_plain(study.spec) and room_for(item) <= ROOMY_ITEM_CHARACTERS else "roomy"


def image_context(study: Study, participant: Participant, step: Step) -> dict[str, str]:
    if not (step.item and image_name(study.spec, step.item)):
        return {}
    return {"image_url": f"{participant.url_of_page(step.index)}image/"}


def ways_out(participant: Participant, current: Step) -> dict[str, Any]:
    """What a template needs to let a rater withdraw, or skip the item."""
    left = skips_left(participant) if current.item else None
    has_skipped = participant.steps_done > 0 and is_skipped(participant.pages[participant.steps_done - 1])
    return own_links(participant) | {"skips_left": left, "can_skip": bool(left), "has_skipped": has_skipped}


def own_links(participant: Participant) -> dict[str, str]:
    """The rater's own addresses. A page that has `current_url` loads the script, which drops other pages' drafts."""
    return {"current_url": participant.current_url, "withdraw_url": participant.withdrawal_url}
