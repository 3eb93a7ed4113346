"""Reading text that people, files and models spell in their own ways."""

import math
from decimal import Decimal
from unicodedata import normalize


def as_number(text: str) -> float | None:
    """The finite number that the text spells, if any."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def exact(number: float) -> Decimal:
    """The number as it was typed, so that three steps of 0.1 make 0.3."""
    return Decimal(repr(number))


def plain_number(number: float | Decimal) -> str:
    """The number with no exponent and no needless zero or sign: 50, 0.25."""
    decimal = number if isinstance(number, Decimal) else exact(number)
    return f"{decimal.normalize():f}" if decimal else "0"


def loosely(text: str) -> str:
    """The text without differences of case and spacing, for comparing."""
    return " ".join(text.split()).casefold()


def composed(text: str) -> str:
    """The text with each accent joined to its letter, which some programs on a Mac take apart."""
    return normalize("NFC", text)


def storable(text: str) -> str:
    """The text without the two things that a database refuses: NUL and half of a surrogate pair."""
    return text.replace("\x00", "\ufffd").encode(errors="replace").decode()
