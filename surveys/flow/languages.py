"""The languages of the buttons and messages on raters' pages."""

from functools import cache

from django.conf import settings
from django.utils.translation import to_language


@cache
def interface_languages() -> list[str]:
    catalogues = (path for folder in settings.LOCALE_PATHS for path in folder.glob("*/LC_MESSAGES/django.mo"))
    return [settings.LANGUAGE_CODE, *sorted(to_language(path.parents[1].name) for path in catalogues)]


def has_interface(language: str) -> bool:
    return not {language, language.split("-")[0]}.isdisjoint(interface_languages())
