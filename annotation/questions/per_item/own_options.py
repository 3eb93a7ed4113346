"""Reads the options that an item lists in one of its cells, for `options_from`."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from annotation.errors import counted, quote
from annotation.questions.spelling import storable
from annotation.spec import Option

MOST_OPTIONS = 200
OPTION_CHARACTERS = 2_000
QUOTED_LIST = re.compile(r"""\[\s*["'“„‘].*""", re.DOTALL)
HOW_TO_LIST = 'Write a|b|c, or a JSON list such as ["a", "b", "c"]'


def untranslated(column: str) -> str:
    """The name under which a translated item keeps a cell in the first language. No heading has a tab."""
    return f"{column}\tuntranslated"


def options_of_item(column: str, piped: Mapping[str, str]) -> tuple[Option, ...]:
    """An item's options. Their values are in the first language, whichever one their labels are in."""
    shown = piped[column]
    if shown == f"[{column}]":  # a printed form has no item at hand, and names each column so
        return (Option.model_construct(value=shown),)
    return options_in(piped.get(untranslated(column)) or shown, shown)


@lru_cache(maxsize=4_096)
def options_in(cell: str, translation: str = "") -> tuple[Option, ...]:
    """The options in a cell. What lists none is a `ValueError` that says why."""
    values = texts_listed_in(cell)
    if translation in ("", cell):
        return tuple(Option.model_construct(value=value) for value in values)
    labels = texts_listed_in(translation)
    if len(labels) != len(values):
        raise ValueError(f"it lists {counted(len(labels), 'option')}, where the original lists {len(values)}")
    # An item's words are never a template, so they skip the checks on a study file's options.
    return tuple(
        Option.model_construct(value=value, label=label.replace("{", "{{").replace("}", "}}"))
        for value, label in zip(values, labels, strict=True)
    )


def texts_listed_in(cell: str) -> list[str]:
    # A browser would send a line break back in another form, so each becomes a space.
    texts = [storable(" ".join(map(str.strip, text.strip().splitlines()))) for text in split_cell(cell.strip())]
    if len(texts) < 2:
        raise ValueError(f"it must list at least two options. {HOW_TO_LIST}")
    if len(texts) > MOST_OPTIONS:
        raise ValueError(f"it lists more options than the limit of {MOST_OPTIONS}")
    if not all(texts):
        raise ValueError(f"option {texts.index('') + 1} is empty")
    if max(map(len, texts)) > OPTION_CHARACTERS:
        raise ValueError(f"an option is over the limit of {OPTION_CHARACTERS:,} characters")
    [(commonest, count)] = Counter(texts).most_common(1)
    if count > 1:
        raise ValueError(f"it lists {quote(commonest)} more than once")
    return texts


def split_cell(cell: str) -> list[str]:
    if not cell.startswith("["):
        return cell.split("|")
    try:
        listed = json.loads(cell, parse_int=str, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        if "|" in cell and not QUOTED_LIST.fullmatch(cell):  # as in [none]|some|all
            return cell.split("|")
        raise ValueError(f"it is not valid JSON, which needs straight double quotes. {HOW_TO_LIST}") from None
    if not all(isinstance(entry, str) for entry in listed):
        raise ValueError(f"each option must be text in double quotes, or a number. {HOW_TO_LIST}")
    return list(listed)
