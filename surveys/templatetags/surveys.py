from functools import lru_cache
from typing import Any

from django import template
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from annotation.models import Study
from annotation.piping import fill
from annotation.sources import count_by_standing
from surveys.fieldwork import coverage

register = template.Library()

# HTML stays text, and no image makes a rater's browser call another site.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


@register.filter
@lru_cache(maxsize=256)
def prose(text: str) -> SafeString:
    return SafeString(MARKDOWN.render(fill(text, {})))


@register.inclusion_tag("console/panels/fieldwork.html")
def fieldwork_panel(study: Study) -> dict[str, Any]:
    return {"study": study, "counts": count_by_standing(study), "coverage": coverage(study)}
