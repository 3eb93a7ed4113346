from typing import Any

from django import template
from django.urls import NoReverseMatch, resolve, reverse

from annotation.console import ConsoleRequest
from annotation.jobs import progress_of, queue_trouble
from annotation.models import Job, Role, Study

register = template.Library()

TABS = {
    "study": "Overview",
    "items": "Items",
    "fieldwork": "Fieldwork",
    "participants": "Participants",
    "recruitment": "Recruitment",
    "runs": "Models",
    "report": "Report",
    "data": "Data",
    "members": "Members",
}


@register.simple_tag
def study_tabs(request: ConsoleRequest, study: Study, current: str = "") -> list[dict[str, Any]]:
    """The tabs that this role may open. Unless one is named, the current one is the nearest above this address."""
    urls = {}
    for name in TABS:
        try:
            url = reverse(name, args=[study.slug])
        except NoReverseMatch:
            continue
        if getattr(request, "role", Role.VIEWER).covers(vars(resolve(url).func)["least_role"]):
            urls[name] = url
    current = current or next((name for name in reversed(urls) if request.path.startswith(urls[name])), "")
    return [{"label": TABS[name], "url": url, "is_current": name == current} for name, url in urls.items()]


@register.simple_tag
def job_status(job: Job) -> dict[str, Any]:
    return {"progress": progress_of(job), "trouble": queue_trouble()}
