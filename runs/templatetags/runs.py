from typing import Any

from django import template

from annotation.jobs import queue_trouble
from annotation.models import Item, Study
from runs.progress import progress_by_run
from runs.prompts import build_prompt

register = template.Library()


@register.inclusion_tag("console/panels/runs.html", takes_context=True)
def runs_panel(context: template.Context, study: Study) -> dict[str, Any]:
    return {"can_own": context.get("can_own"), **runs_overview(study)}


def runs_overview(study: Study) -> dict[str, Any]:
    runs = progress_by_run(study)
    return {
        "study": study,
        "runs": runs,
        "others": study.respondents.filter(kind="model", run=None).order_by("pk"),
        "is_live": any(progress.state == "unfinished" for progress in runs),
        "trouble": queue_trouble() if any(progress.is_unattended for progress in runs) else "",
    }


@register.simple_tag
def prompt_preview(study: Study, item: Item) -> str:
    """What a model is asked by default, as plain text. Neither the study nor the item needs to be saved."""
    return build_prompt(study, item.in_language(study.language)).text
