"""Which way a study's own text runs."""

from collections import Counter
from unicodedata import bidirectional

from django.conf import settings

CHARACTERS_READ = 2_000
OUTNUMBERING = 4  # a long foreign name in a short sentence stays under this


def direction_of(text: str, language: str) -> str:
    """A value for HTML's `dir`: the language's, unless the text is plainly in another script.

    A browser left to itself goes by the first letter, which may be that of a foreign name.
    """
    classes = Counter(map(bidirectional, text[:CHARACTERS_READ]))
    left_to_right, right_to_left = classes["L"], classes["R"] + classes["AL"]
    if language.split("-")[0] in settings.LANGUAGES_BIDI:
        return "rtl" if right_to_left else "auto"
    if not left_to_right:
        return "auto"
    # A study that names no language counts as English, whatever its items are in.
    return "rtl" if right_to_left > OUTNUMBERING * left_to_right else "ltr"
