"""Reads a chat from a cell that holds a JSON list of `{role, content}`."""

import json
import re
from typing import Any, NamedTuple

from annotation.errors import BystanderError
from annotation.limits import NAME_CHARACTERS
from annotation.questions.spelling import storable

EXAMPLE = '[{"role": "user", "content": "Hello"}]'
START_OF_A_CHAT = re.compile(r"""\s*(\[\s*[{\]]|\{\s*["'](role|content|messages)["'])""")
PYTHON_QUOTES = re.compile(r"\s*\[\s*\{\s*'")


class ChatTurn(NamedTuple):
    role: str
    content: str  # Markdown


def is_meant_as_chat(cell: str) -> bool:
    """Whether a cell starts as a chat does, though it may be faulty."""
    return bool(START_OF_A_CHAT.match(cell))


def read_chat(cell: str) -> list[ChatTurn]:
    """A cell's turns. The message of its error goes on from the column's name."""
    try:
        entries = json.loads(cell, strict=False)  # a spreadsheet's cell may hold real line breaks
    except (ValueError, RecursionError) as error:
        raise BystanderError(json_problem(cell, error)) from None
    if not isinstance(entries, list) or not entries:
        raise BystanderError(f"must be a JSON list of at least one turn, such as {EXAMPLE}.")
    return [read_turn(entry, number) for number, entry in enumerate(entries, start=1)]


def json_problem(cell: str, error: Exception) -> str:
    if PYTHON_QUOTES.match(cell):
        return "is a list as Python prints it, in single quotes. Write it as JSON, with json.dumps."
    if is_meant_as_chat(cell) and isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON, at character {error.pos + 1:,}: {error.msg.removesuffix(' at')}."
    return f"must be a JSON list of turns, such as {EXAMPLE}, since item_format is chat."


def read_turn(entry: Any, number: int) -> ChatTurn:
    role = entry.get("role") if isinstance(entry, dict) else None
    if not isinstance(role, str) or not role.strip() or len(role) > NAME_CHARACTERS:
        raise BystanderError(f'needs a "role", such as "user", in turn {number}.')
    if entry.get("tool_calls") or entry.get("function_call"):
        raise BystanderError(f'has a call of a tool in turn {number}, which nobody would see. Write it in "content".')
    content = text_of(entry.get("content"))
    if content is None:
        raise BystanderError(f'needs a "content" that is text in turn {number}.')
    return ChatTurn(" ".join(storable(role).split()), storable(content))


def text_of(content: Any) -> str | None:
    """A turn's text, which the makers' logs may give as a list of parts. None if it holds anything else."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list) or not content:
        return None
    are_texts = all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content)
    return "\n\n".join(part["text"] for part in content) if are_texts else None
