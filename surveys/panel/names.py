"""Finds a panelist by name, however it is typed."""

import unicodedata

from annotation.models import Study
from surveys.models import Panelist


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def named(study: Study, name: str) -> Panelist | None:
    """Compares in Python, since SQLite knows the case of no letter outside ASCII."""
    wanted = plain_name(name)
    return next((one for one in study.panelists.exclude(name="") if plain_name(one.name) == wanted), None)
