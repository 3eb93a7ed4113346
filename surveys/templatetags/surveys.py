"""The filters and tags of raters' pages, and of the console's pages on fieldwork."""

from functools import lru_cache
from typing import Any

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.utils.safestring import SafeString
from django.utils.translation import get_language, get_language_info
from markdown_it import MarkdownIt

from annotation.models import Study
from annotation.questions.placeholders import fill
from surveys.fieldwork.progress import LABELS
from surveys.flow.consent import assurances, consent_text
from surveys.flow.languages import has_interface

register = template.Library()

# HTML stays text, and no image makes a rater's browser call another site.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


@register.filter
@lru_cache(maxsize=256)
def prose(text: str) -> SafeString:
    """Renders a study's Markdown."""
    return SafeString(MARKDOWN.render(fill(text, {})))


@register.simple_tag
@lru_cache(maxsize=16)
def asset(name: str) -> str:
    """As `static`, which takes a rater's page a noticeable part of its time."""
    return static(name)


@register.filter
def own_name(language: str) -> str:
    """A language's name in that language."""
    try:
        return str(get_language_info(language)["name_local"]).capitalize()
    except KeyError:
        return language


@register.filter
def progress_label(progress: str | None) -> str:
    return LABELS[progress] if progress else "Imported"


@register.inclusion_tag("rater/interface_note.html")
def interface_note() -> dict[str, Any]:
    language = (get_language() or "en").split("-")[0]
    return {"is_translated": language != settings.LANGUAGE_CODE and has_interface(language)}


@register.inclusion_tag("rater/terms.html")
def consent_terms(study: Study) -> dict[str, Any]:
    return {"study": study, "text": consent_text(study), "assurances": assurances(study)}
