from typing import Any

from django import template

from annotation.advice import for_console, labels_of
from annotation.models import Item, Study
from runs.costs.prices import dollars
from runs.display.progress import progress_by_run, trouble_with
from runs.forms import RunForm
from runs.prompting.prompts import build_prompt

register = template.Library()
register.filter(dollars)


@register.filter
def with_run_fields(message: str) -> str:
    return for_console(message, labels_of(RunForm))


@register.inclusion_tag("runs/overview_tile.html", takes_context=True)
def runs_panel(context: template.Context, study: Study) -> dict[str, Any]:
    runs = progress_by_run(study)
    return {
        "study": study,
        "can_own": context.get("can_own"),
        "runs": runs,
        "others": study.respondents.filter(kind="model", run=None).order_by("pk"),
        "trouble": trouble_with(runs),
    }


@register.simple_tag
def prompt_preview(study: Study, item: Item) -> str:
    """What a model is asked by default, as plain text. Neither the study nor the item needs to be saved."""
    return build_prompt(study, item.in_language(study.language)).text
