"""Placeholders such as `{actor}` in a study's wording. `{{` and `}}` stand for literal braces."""

import re
from collections.abc import Mapping

TOKEN = re.compile(r"\{\{|\}\}|\{ *((?=[\d .-]{0,100}[^\W\d])\w[\w .-]{0,100})\}")  # a name has a letter: {3} is text


def name_of(match: re.Match[str]) -> str:
    """The name in a placeholder that TOKEN matched."""
    return match[1].strip().casefold()


def placeholders(template: str) -> list[str]:
    """The names of a template's placeholders, in order and with repeats."""
    return [name_of(match) for match in TOKEN.finditer(template) if match[1]]


def fill_one(template: str, name: str, replacement: str) -> str:
    """Fills one name and leaves a template, so that `replacement` may hold placeholders of its own."""
    return TOKEN.sub(lambda match: replacement if match[1] and name_of(match) == name else match[0], template)


def fill(template: str, values: Mapping[str, str]) -> str:
    """The final text. Values go in as they are, and a missing one is a `KeyError`."""
    if "{" not in template and "}" not in template:  # most wording has none, and a page fills hundreds of texts
        return template
    return TOKEN.sub(lambda match: values[name_of(match)] if match[1] else match[0][0], template)


def unpiped(template: str) -> str:
    """The wording with no item at hand: `{actor}` reads `[actor]`."""
    return fill(template, {name: f"[{name}]" for name in placeholders(template)})
