"""The tags of the console's shared pages and forms."""

from itertools import chain
from typing import Any

from django import template
from django.urls import resolve, reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from annotation import hooks
from annotation.console.pages import ConsoleRequest, needs_another_slug
from annotation.console.repeated_forms import name_of_page
from annotation.console.stale_forms import ASK_FIELD, FIRST_TOKEN_FIELD, SHOWN_FIELD, version_of
from annotation.hooks import PageLink
from annotation.jobs.running import progress_of, queue_trouble
from annotation.models import Item, Job, Role, Study
from annotation.studies.text_direction import direction_of

register = template.Library()
register.filter(needs_another_slug)
register.filter("direction", direction_of)

FIRST_TABS = [PageLink("Overview", "study"), PageLink("Items", "items")]
LAST_TABS = [PageLink("Data", "data"), PageLink("Members", "members")]


@register.simple_tag
def url_for_role(request: ConsoleRequest, name: str, study: Study) -> str:
    """The address of a study's page, or nothing if this role may not open it."""
    url = reverse(name, args=[study.slug])
    return url if getattr(request, "role", Role.VIEWER).covers(vars(resolve(url).func)["least_role"]) else ""


@register.simple_tag
def top_bar_links() -> list[PageLink]:
    return list(chain(*hooks.top_bar_links()))


@register.simple_tag
def study_tabs(request: ConsoleRequest, study: Study, current: str = "") -> list[dict[str, Any]]:
    """The tabs that this role may open. Unless one is named, the current one is the nearest above this address."""
    urls: dict[PageLink, str] = {}
    nearest = ""
    for tab in chain(FIRST_TABS, *hooks.tab_links(), LAST_TABS):
        url = url_for_role(request, tab.page, study)
        if url:
            urls[tab] = url
            if request.path.startswith(url):
                nearest = tab.page
    current = current or nearest
    return [{"label": tab.label, "url": url, "is_current": tab.page == current} for tab, url in urls.items()]


@register.simple_tag
def item_previews(study: Study, item: Item) -> list[SafeString]:
    return hooks.item_preview(study, item)


@register.simple_tag
def shown(value: Any, row: object = "") -> str:
    """A hidden field for a form that acts on `value`, whose view calls `require_unchanged`.

    In a list, each `row` has its own.
    """
    return format_html('<input type="hidden" name="{}" value="{}">', f"{SHOWN_FIELD}{row}", version_of(value))


@register.simple_tag
def adds_one(request: ConsoleRequest) -> str:
    """A hidden field for a form that would add a second run or link if someone went Back and sent it again."""
    field = '<input type="hidden" name="{}" value="{}" autocomplete="off">'
    return format_html(field, FIRST_TOKEN_FIELD, name_of_page(request))


@register.simple_tag
def ask_first() -> str:
    """A hidden field for a form whose view calls `confirmation`."""
    return format_html('<input type="hidden" name="{}" value="1">', ASK_FIELD)


@register.simple_tag
def job_status(job: Job) -> dict[str, Any]:
    return {"progress": progress_of(job), "trouble": queue_trouble()}
