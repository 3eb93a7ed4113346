"""The filter through which a question type's template shows a group of options."""

from django import template
from django.utils.safestring import SafeString

from annotation.questions.choice_markup import fieldset_html
from annotation.questions.controls import Control

register = template.Library()


@register.filter
def as_fieldset(control: Control) -> SafeString:
    return SafeString(fieldset_html(control))
