"""The filter that puts a message's advice in the console's words."""

from django import template

from annotation.message_rewording import for_console

register = template.Library()


@register.filter
def in_console(message: object) -> str:
    return for_console(str(message))
