from django import template
from django.utils.safestring import SafeString

from annotation.hooks import note_against_runs
from annotation.message_rewording import for_console, labels_of
from annotation.models import Study
from runs.costs.prices import dollars
from runs.forms import RunForm

register = template.Library()
register.filter(dollars)


@register.filter
def with_run_fields(message: str) -> str:
    return for_console(message, labels_of(RunForm))


@register.simple_tag
def notes_against_runs(study: Study) -> list[SafeString]:
    return [note for note in note_against_runs(study) if note]
