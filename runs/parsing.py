"""Reads a model's reply: tolerant of wrapping, strict about meaning. It never guesses."""

import json
import re
from typing import Any

from annotation.errors import quote
from annotation.instrument import Answers, Instrument, Variable

# Some chat templates put the opening tag in the prompt. A block that is never closed leaves no answer.
THINKING = re.compile(r"\A(?:.*?</think(?:ing)?>|\s*<think(?:ing)?>.*)", re.DOTALL | re.IGNORECASE)


class UnparsedError(ValueError):
    pass


def parse_reply(reply: str, instrument: Instrument) -> Answers:
    given = json_object_in(THINKING.sub("", reply))
    answers: Answers = {}
    for question in instrument.questions:
        for variable in question.variables:
            answers[variable.key] = read(given.get(variable.key), variable)
            if answers[variable.key] is None and not question.optional:
                raise UnparsedError(f"The reply has no answer for {quote(variable.key)}.")
    if not answers.keys() & given.keys():
        raise UnparsedError("The reply holds none of the keys that were asked for.")
    return answers


def json_object_in(text: str) -> dict[str, Any]:
    """The one object between the first brace and the last. Two objects would leave us to choose."""
    start, end = text.find("{"), text.rfind("}")
    if start < 0 or end < start:
        raise UnparsedError("The reply holds no JSON object.")
    try:
        # Numbers stay as they were written, since options are text.
        found: dict[str, Any] = json.loads(
            text[start : end + 1], parse_int=str, parse_float=str, object_pairs_hook=without_contradictions
        )
    except (json.JSONDecodeError, RecursionError) as error:
        raise UnparsedError(f"The reply is not one valid JSON object: {error}.") from None
    return found


def without_contradictions(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise UnparsedError(f"The reply gives two different answers for {quote(key)}.")
    return found


def read(value: Any, variable: Variable) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise UnparsedError(f"The answer for {quote(variable.key)} is not a single option or text.")
    try:
        return variable.read(value.strip()) if value.strip() else None
    except ValueError as problem:
        raise UnparsedError(f"For {quote(variable.key)}, {problem}.") from None
