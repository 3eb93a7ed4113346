from functools import lru_cache
from typing import Any

from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import get_language, get_language_info
from markdown_it import MarkdownIt

from annotation.models import Item, Study
from annotation.questions.placeholders import fill
from annotation.respondents.queries import count_by_standing
from annotation.studies.text_direction import direction_of
from surveys.allocation.coverage import coverage, rated_cohorts
from surveys.fieldwork.cautions import cautions
from surveys.fieldwork.pace import RATERS_ON_A_PAGE, fieldwork_of
from surveys.fieldwork.progress import LABELS, count_without_outcome
from surveys.flow.consent import assurances, consent_text
from surveys.flow.forms import PageForm
from surveys.flow.languages import has_interface
from surveys.review.decisions import review_queue

register = template.Library()

# HTML stays text, and no image makes a rater's browser call another site.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


@register.filter
@lru_cache(maxsize=256)
def prose(text: str) -> SafeString:
    return SafeString(MARKDOWN.render(fill(text, {})))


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


register.filter("direction", direction_of)


@register.inclusion_tag("rater/interface_note.html")
def interface_note() -> dict[str, Any]:
    language = (get_language() or "en").split("-")[0]
    return {"is_translated": language != settings.LANGUAGE_CODE and has_interface(language)}


@register.inclusion_tag("rater/terms.html")
def consent_terms(study: Study) -> dict[str, Any]:
    return {"study": study, "text": consent_text(study), "assurances": assurances(study)}


@register.inclusion_tag("rater/preview_item.html")
def rater_preview(study: Study, item: Item) -> dict[str, Any]:
    """An item's page, to look at inside another. Neither argument need be saved."""
    return {"study": study, "item": item, "form": PageForm(study.instrument.sections, item.piped_values)}


@register.inclusion_tag("desk/overview_summary.html")
def fieldwork_panel(study: Study) -> dict[str, Any]:
    coverages, now = [coverage(study, cohort) for cohort in rated_cohorts(study)], timezone.now()
    return {
        "study": study,
        "counts": count_by_standing(study),
        "progress": count_without_outcome(study, now),
        "waiting": review_queue(study).count(),
        "coverages": coverages,
        "cautions": list(cautions(study, coverages, fieldwork_of(study, now, latest=RATERS_ON_A_PAGE))),
    }
