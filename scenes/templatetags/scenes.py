from django import template

from annotation.message_rewording import for_console, labels_of
from scenes.forms import SceneForm

register = template.Library()


@register.filter
def with_scene_fields(message: str) -> str:
    return for_console(message, labels_of(SceneForm))
