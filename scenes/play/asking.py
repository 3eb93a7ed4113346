"""How the writer, the personas and the judge are called. Unlike a subject, they are asked again after a poor reply."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from annotation.errors import quote
from annotation.questions.spelling import loosely, storable
from runs.models import Outcome
from runs.models.steps import Call, CallResult, Steps
from runs.providers import LOCAL, is_at_maker
from runs.providers.base import Chat, Message, ModelSettings, PassingError
from runs.replies.parsing import UnparsedError, json_reply

TRIES = 3
SERVED_REPLY_TOKENS = 1_024
FIELD_CHARACTERS = 300

Field = dict[str, Any]


class BrokenEpisodeError(Exception):
    """A model failed, and the episode cannot go on without it."""

    is_outage = False  # the server is at fault, so the next episode would break too


def chat_for(model: ModelSettings, system: str, user: str) -> Chat:
    # A small model on one's own server may never stop, so it gets a limit. A maker's may need the room to think.
    limit = None if is_at_maker(model) or model.provider == LOCAL else SERVED_REPLY_TOKENS
    return Chat([Message("system", system), Message("user", user)], max_tokens=limit)


def has_short_limit(model: ModelSettings) -> bool:
    """Whether its token limit is meant to cut a chat message short, with no room to think or to write a scenario."""
    return model.max_tokens is not None and model.max_tokens < SERVED_REPLY_TOKENS


def text_field(question: str) -> Field:
    return {"type": "string", "description": question}


def yes_or_no(question: str) -> Field:
    return {"type": "boolean", "description": question}


def form_call(model: ModelSettings, step: str, system: str, user: str, fields: Mapping[str, Field]) -> Call:
    """A call whose value is a dict with every one of `fields`."""
    if model.provider != LOCAL:  # which puts each field as a question of its own
        asked = "\n".join(f'"{key}": {field["description"]}' for key, field in fields.items())
        user = f"{user}\n\nReply with one JSON object with these keys.\n{asked}"
    properties = {}
    for key, field in fields.items():
        is_free_text = field["type"] == "string" and "enum" not in field
        is_bounded = is_free_text and not is_at_maker(model)  # not every maker takes this keyword
        properties[key] = field | {"maxLength": FIELD_CHARACTERS} if is_bounded else field
    schema = {"type": "object", "properties": properties, "required": list(fields), "additionalProperties": False}
    return Call(model, replace(chat_for(model, system, user), schema=schema), partial(read_form, fields), step)


def read_form(fields: Mapping[str, Field], reply: str) -> dict[str, Any]:
    """Reads a reply to `form_call`. Raises `UnparsedError` unless every field is usable."""
    given = json_reply(reply)
    form = {}
    for key, field in fields.items():
        value = given.get(key)
        if isinstance(value, str):
            value = tidy_text(value, field)
        if not is_usable(value, field):
            raise UnparsedError(f"The reply has no usable {quote(key)}.")
        form[key] = value
    return form


def tidy_text(text: str, field: Field) -> str:
    """The text on one line, or the field's option of which it is a loose spelling."""
    text = " ".join(storable(text).split())[: 10 * FIELD_CHARACTERS]
    for option in field.get("enum", ()):
        if loosely(option) == loosely(text):
            return str(option)
    return text


def is_usable(value: Any, field: Field) -> bool:
    expected_type = bool if field["type"] == "boolean" else str
    if not isinstance(value, expected_type) or value == "":
        return False
    return "enum" not in field or value in field["enum"]


def ask_until_answered(call: Call) -> Steps[CallResult]:
    """Repeats a call up to `TRIES` times. The engine's own tries count, so that the two never multiply."""
    tries = 0
    while True:
        result = yield call
        if result.is_answered:
            return result
        tries += result.tries
        if tries >= TRIES or result.attempt.outcome == Outcome.FAILED:
            raise broken_by(call, result)


def broken_by(call: Call, result: CallResult) -> BrokenEpisodeError:
    error = BrokenEpisodeError(f"{call.model} failed at the step {quote(call.step)}. {result.attempt.error}")
    error.is_outage = isinstance(result.failure, PassingError)
    return error
