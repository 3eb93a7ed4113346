"""Notices a prompt that a server shortened to fit its context. Ollama does so, and still answers 200."""

import re
from typing import Any

from runs.providers.base import Request

PROMPT_FIELDS = ("messages", "prompt", "system", "contents", "systemInstruction")
TEXT_FIELDS = ("content", "parts", "text")
# Tokenizers split text at least this finely.
PIECE = re.compile(
    r"[\u3040-\u9fff]{1,3}"  # Chinese or Japanese
    r"|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}"  # Thai, Lao, Burmese or Khmer, which have no spaces either
    r"|[^\s!-@\[-`{-~\u3000-\u9fff\uff00-\uffef]+"  # a word
    r"|\d+"
    r"|[.,:;!?\"](?!\S)"  # a closing mark
)
BYTES_PER_TOKEN = 5  # more than prose takes
USUAL_CUT = 2_000  # Ollama keeps half of its context, which is 4,096 tokens unless it is set
SMALL_CONTEXT_STEP, KEPT_AT_THE_START = 256, 8


def describe_truncation(request: Request, tokens_read: int) -> str:
    """A message if the server counted fewer tokens than the prompt can have, or else nothing."""
    # Another small count is a gateway's placeholder, or leaves out what was cached.
    is_small_context = tokens_read >= SMALL_CONTEXT_STEP and tokens_read % SMALL_CONTEXT_STEP <= KEPT_AT_THE_START
    if tokens_read < USUAL_CUT and not is_small_context:
        return ""
    fewest = fewest_tokens(text_of([request.get(name) for name in PROMPT_FIELDS]))
    if tokens_read >= fewest:
        return ""
    return (
        f"The server cut the prompt: it read {tokens_read:,} tokens of at least {fewest:,}, so the reply was "
        "discarded. Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), and retry."
    )


def fewest_tokens(text: str) -> int:
    return min(len(PIECE.findall(text)), len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def text_of(part: Any) -> str:
    if isinstance(part, dict):
        return text_of([part.get(name) for name in TEXT_FIELDS])
    if isinstance(part, list):
        return "\n".join(filter(None, map(text_of, part)))
    return part or ""
