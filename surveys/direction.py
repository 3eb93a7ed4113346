"""Which way a study's own text runs."""

from unicodedata import bidirectional

from django.conf import settings

LETTER_CLASSES = {"ltr": ("L",), "rtl": ("R", "AL")}


def direction_of(text: str, language: str) -> str:
    """A value for HTML's `dir`: the language's, unless no letter of the text runs that way.

    A browser left to itself goes by the first letter, which may be that of a foreign name.
    """
    direction = "rtl" if language.split("-")[0] in settings.LANGUAGES_BIDI else "ltr"
    has_own_letters = any(bidirectional(character) in LETTER_CLASSES[direction] for character in text)
    return direction if has_own_letters else "auto"
