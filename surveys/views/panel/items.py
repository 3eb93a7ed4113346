"""A panelist's page for one item, which they can open again and change."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from annotation.items.images.serving import image_response
from annotation.models import Study
from surveys.flow.forms import PageForm
from surveys.flow.own_questions import sections_for, shuffled_orders, sides_for
from surveys.flow.pages import Step, sections_of
from surveys.flow.posted_answers import as_form
from surveys.models import Allotment, AnswerVersion, Panelist
from surveys.panel.answering import (
    OvertakenError,
    has_skipped,
    latest_version,
    open_item,
    save_answers,
    share_of,
    skip_item,
    skips_left_for,
)
from surveys.review.evidence import sides_seen
from surveys.views.panel.access import panel_view
from surveys.views.panel.clearing import CLEAR, clearable, without_cleared
from surveys.views.panel.home import frame_of, owes_demographics, way_on
from surveys.views.rater.notices import show_notice
from surveys.views.rater.rendering import step_context


class ItemPage:
    """One item of a panelist's, with their latest answers to it."""

    def __init__(self, study: Study, panelist: Panelist, allotment: Allotment) -> None:
        assert allotment.number
        self.study, self.panelist, self.allotment, self.number = study, panelist, allotment, allotment.number
        self.saved: AnswerVersion | None = latest_version(panelist, allotment)
        self.frame = frame_of(study, panelist)
        self.step = self._step()

    @property
    def version(self) -> int:
        return self.saved.number if self.saved else 0

    def _step(self) -> Step:
        assert self.panelist.participant
        study, seed, count = self.study, self.panelist.participant.token, self.frame["share"]["numbered"]
        item = self.allotment.item.in_language(study.language)
        sides = (self.saved and sides_seen(study, self.saved.response)) or sides_for(study, item, seed)
        sections = sections_for(sections_of(study, "item"), item, sides, seed)
        # The form sends this back, so that it is never filed under another item, or under other sides.
        name = salted_hmac("panel page", repr([self.panelist.label, item.key, *sides])).hexdigest()[:16]
        return Step(
            kind="item",
            number=self.number,
            count=count,
            item_number=self.number,
            item_count=count,
            name=f"item-{name}",
            sections=sections,
            item=item,
            sides=sides,
            option_order=shuffled_orders(sections, sides),
        )

    def saved_form(self) -> PageForm:
        sections = self.step.sections
        entered = as_form(sections, self.saved.answers) if self.saved else None
        return PageForm(sections, self.step.piped_values, entered)

    def show(self, request: HttpRequest, form: PageForm, version: int, refusal: str = "") -> HttpResponse:
        """`version` is the one that the form may replace, and `refusal` why what was sent is not stored."""
        context = step_context(self.study, self.step, form) | self.frame | self.neighbours() | self._ways_on()
        context |= {
            "submit_label": _("Save and go on"),
            "saved": self.saved,
            "clearable": self.saved and clearable(self.step.sections, self.step.piped_values, self.saved.answers),
            "refusal": refusal,
            "hidden": {"_step": self.step.name, "_version": version},
        }
        return render(request, "panel/item.html", context, status=409 if refusal else 200)

    def neighbours(self) -> dict[str, Any]:
        url_of, number = self.panelist.url_of, self.number
        return {
            "previous_url": url_of("panel-item", number - 1) if number > 1 else "",
            "next_url": url_of("panel-item", number + 1) if number < self.step.count else "",
        }

    def _ways_on(self) -> dict[str, Any]:
        skips_left = None if self.saved else skips_left_for(self.panelist)
        return {
            "current_url": self.panelist.url_of("panel-item", self.number),
            "image_url": self.panelist.url_of("panel-image", self.number),
            "skips_left": skips_left,
            "can_skip": bool(skips_left),
        }


@panel_view
def item_page(request: HttpRequest, study: Study, panelist: Panelist, number: int) -> HttpResponse:
    if not panelist.participant:
        return redirect(panelist)
    if request.method == "POST":
        return receive_form(request, study, panelist, number)
    if study.state != Study.State.OPEN:
        return redirect(panelist)
    if owes_demographics(study, panelist):
        return redirect(way_on(study, panelist))
    allotment = open_item(panelist, number, timezone.now())
    if allotment is None:  # as when their last items have just passed to someone who joined
        return redirect(panelist)
    page = ItemPage(study, panelist, allotment)
    if has_skipped(panelist, allotment):
        return render(request, "panel/skipped.html", page.frame | page.neighbours() | {"step": page.step})
    return page.show(request, page.saved_form(), page.version)


def receive_form(request: HttpRequest, study: Study, panelist: Panelist, number: int) -> HttpResponse:
    """Stores an item's answers. A form that cannot be stored comes back with all that was entered."""
    allotment = panelist.allotments.select_related("item").filter(number=number).first()
    page = ItemPage(study, panelist, allotment) if allotment else None
    version = request.POST.get("_version", "")
    if not page or request.POST.get("_step") != page.step.name or not (version.isdecimal() and len(version) < 10):
        return show_notice(request, study, "wrong_page", way_on=panelist.get_absolute_url(), status=400)
    form = PageForm(page.step.sections, page.step.piped_values, without_cleared(request.POST))
    if study.state != Study.State.OPEN:
        return page.show(request, form, int(version), refusal="not_open")
    if "_skip" in request.POST:
        if not skip_item(panelist, page.allotment):
            return show_notice(request, study, "no_skip", way_on=request.path, status=400)
    elif form.errors:
        return page.show(request, form, int(version))
    else:
        order = page.step.option_order
        try:
            save_answers(panelist, page.allotment, form.answers, order, replaces=int(version), now=timezone.now())
        except OvertakenError:
            page = ItemPage(study, panelist, page.allotment)
            return page.show(request, form, page.version, refusal="overtaken")
    if CLEAR in request.POST:
        return redirect(request.path)
    return redirect(way_on(study, panelist, after=number) or panelist)


@panel_view
def item_image(request: HttpRequest, study: Study, panelist: Panelist, number: int) -> HttpResponse:
    allotment = share_of(panelist).filter(number=number, is_skipped=False).select_related("item").first()
    if allotment is None:
        raise Http404
    return image_response(request, study, allotment.item.in_language(study.language))
