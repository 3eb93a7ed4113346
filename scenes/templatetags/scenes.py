from django import template

from annotation.advice import for_console, labels_of
from annotation.models import Study
from scenes.display.progress import Progress, progress_of_each
from scenes.forms import SceneForm
from scenes.models import SceneRun

register = template.Library()


@register.filter
def with_scene_fields(message: str) -> str:
    return for_console(message, labels_of(SceneForm))


@register.simple_tag
def seat_progress(study: Study) -> Progress | None:
    """Of the run that holds the study's chats, if it is a seat."""
    runs = SceneRun.objects.filter(study=study).select_related("ledger", "study")
    return next(iter(progress_of_each(runs)), None)
