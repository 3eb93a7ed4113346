from django import template

register = template.Library()

STYLES = {"percent": "{:z.1%}", "decimal": "{:z.3f}", "points": "{:+z.1f}"}


@register.filter
def figure(number: float, style: str) -> str:
    return STYLES[style].format(number * 100 if style == "points" else number).replace("-", "−")
