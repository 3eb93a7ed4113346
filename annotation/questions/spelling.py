"""Reading text that people, files and models spell in their own ways."""

import math


def as_number(text: str) -> float | None:
    """The finite number that the text spells, if any."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def loosely(text: str) -> str:
    """The text without differences of case and spacing, for comparing."""
    return " ".join(text.split()).casefold()


def storable(text: str) -> str:
    """The text without the two things that a database refuses: NUL and half of a surrogate pair."""
    return text.replace("\x00", "\ufffd").encode(errors="replace").decode()
