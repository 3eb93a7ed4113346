"""Pages that differ between raters only in a few texts are rendered once, with gaps where those go."""

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.html import escape

from annotation.models import Study

GAP = "\x00"  # which no stored text can hold

# Takes the study, the texts by name, and the facts that shape the page.
Context = Callable[..., dict[str, Any]]


def stencilled(
    template: str, context: Context, study: Study, texts: Mapping[str, str], *facts: Hashable
) -> HttpResponse:
    """As if rendered with `context(study, texts, *facts)`, in the study's language. A text is only ever printed."""
    parts = cut(template, context, study.spec_json, study.language, study.is_simulation, tuple(texts), facts)
    fillings = [escape(text) for text in texts.values()]
    return HttpResponse("".join([part if isinstance(part, str) else fillings[part] for part in parts]))


@lru_cache(maxsize=256)
def cut(
    template: str,
    context: Context,
    spec_json: str,
    language: str,
    is_simulation: bool,
    names: tuple[str, ...],
    facts: tuple[Hashable, ...],
) -> list[str | int]:
    """It is given nothing about a rater, so nothing of one can reach another's page."""
    study = Study(spec_json=spec_json, is_simulation=is_simulation).in_language(language)
    study.slug = study.spec.slug
    gaps = {name: f"{GAP}{number}{GAP}" for number, name in enumerate(names)}
    html = render_to_string(template, context(study, gaps, *facts))
    return [int(part) if index % 2 else part for index, part in enumerate(html.split(GAP))]
