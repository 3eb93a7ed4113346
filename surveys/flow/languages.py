"""The languages of the buttons and messages on raters' pages."""

from functools import cache

from django.conf import settings
from django.utils.translation import to_language

from annotation.models import Study


@cache
def interface_languages() -> list[str]:
    translated = []
    for folder in settings.LOCALE_PATHS:
        for catalogue in folder.glob("*/LC_MESSAGES/django.mo"):
            translated.append(to_language(catalogue.parents[1].name))
    return [settings.LANGUAGE_CODE, *sorted(translated)]


def has_interface(language: str) -> bool:
    without_region = language.split("-")[0]
    return language in interface_languages() or without_region in interface_languages()


def worded_in(study: Study, language: str) -> Study:
    """As `study.in_language`, without the cost of a copy when there is nothing to change."""
    return study if study.language == language else study.in_language(language)
