"""OpenAI, and any server that speaks its chat completions."""

import json
import os
import re
import time
from typing import Any

import openai
from django.utils.http import parse_http_date_safe

from annotation import limits
from annotation.instrument import as_number
from runs.prompts import Prompt
from runs.providers import OPENAI_URL
from runs.providers.base import CallError, FatalError, ModelSettings, PassingError, Reply, Request

TIMEOUT_SECONDS = 600
LONGEST_WAIT_SECONDS = 300
NO_KEY = "no-key"  # the SDK insists on one, and would otherwise take OPENAI_API_KEY to a stranger's server
FATAL_STATUSES, PASSING_STATUSES = (401, 402, 403, 404, 405), (408, 409, 429)


class OpenAIChat:
    def __init__(self, model: ModelSettings) -> None:
        self._model = model
        self._key = os.environ.get(model.api_key_env, "").strip() if model.api_key_env else ""
        if model.api_key_env and not self._key:
            raise FatalError("No key was found: the variable for it is not set where the worker runs. " + self._hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise FatalError(f"The key in {model.api_key_env} holds a character that no key has. Copy it again.")
        headers: dict[str, Any] = {"Authorization": f"Bearer {self._key or NO_KEY}"}
        if model.base_url != OPENAI_URL:
            headers |= dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
        self._client = openai.OpenAI(
            api_key=self._key or NO_KEY,
            base_url=model.base_url,
            timeout=TIMEOUT_SECONDS,
            max_retries=0,  # the run retries, and records each try
            default_headers=headers,
        )

    @property
    def _hint(self) -> str:
        return f"Set {self._model.api_key_env}." if self._model.api_key_env else "Name its key with --api-key-env."

    def build_request(self, prompt: Prompt) -> Request:
        return {
            "model": self._model.name,
            "messages": [{"role": "user", "content": prompt.text}],
            "temperature": 1,  # servers differ in their default, and the samples must show the model's own spread
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answers", "strict": True, "schema": prompt.schema},
            },
        }

    def send(self, request: Request) -> Reply:
        try:
            with self._client.chat.completions.with_streaming_response.create(**request) as response:
                body = self._read(response)
        except openai.APIStatusError as error:
            raise self._classify(error) from None
        except openai.APIConnectionError as error:
            cause = self._without_key(str(error.__cause__ or error))
            raise PassingError(f"Could not reach {self._model.base_url}: {cause}") from None
        try:
            return reply_in(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise PassingError("The server's reply is not a chat completion.", body=body) from None

    def _read(self, response: openai.APIResponse[Any]) -> str:
        body = bytearray()
        try:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > limits.REPLY_BYTES:
                    break
        except Exception as error:  # past the headers, the SDK passes on its HTTP library's own errors
            raise PassingError(f"The reply broke off: {self._without_key(str(error))}") from None
        if len(body) > limits.REPLY_BYTES:
            raise CallError(f"The reply is over the limit of {limits.REPLY_BYTES // limits.MEGABYTE} MB.")
        return self._without_key(body.decode(errors="replace"))

    def _classify(self, error: openai.APIStatusError) -> CallError:
        status, body = error.status_code, self._without_key(error.response.text)[: limits.REPLY_BYTES]
        said = error.body.get("message", body) if isinstance(error.body, dict) else body
        message = f"The server answered {status}: {' '.join(self._without_key(str(said)).split())[:300]}"
        wait = seconds_to_wait(error.response.headers.get("retry-after", ""))
        if status == 401:
            return FatalError(f"{message} {self._hint}", body=body)
        if status in FATAL_STATUSES or error.code == "insufficient_quota":
            return FatalError(message, body=body)
        if wait > LONGEST_WAIT_SECONDS:
            return FatalError(f"{message} It asks for a wait of {wait:,.0f} s.", body=body)
        if status in PASSING_STATUSES or status >= 500:
            return PassingError(message, body=body, retry_after=wait)
        return CallError(message, body=body)

    def _without_key(self, text: str) -> str:
        """Servers echo a key that they reject. A few letters are a dummy, and replacing them would garble replies."""
        if len(self._key) < 8:
            return text
        as_in_json = "".join(rf"(?:\\?{re.escape(letter)}|\\u(?i:{ord(letter):04x}))" for letter in self._key)
        return re.sub(as_in_json, "[key]", text)


def seconds_to_wait(retry_after: str) -> float:
    """The header holds seconds or a date."""
    moment = parse_http_date_safe(retry_after)
    return (as_number(retry_after) or 0) if moment is None else moment - time.time()


def reply_in(completion: dict[str, Any]) -> Reply:
    choice = completion["choices"][0]
    refusal, finish_reason = choice["message"].get("refusal"), choice.get("finish_reason")
    text = refusal or choice["message"].get("content") or ""
    if not isinstance(text, str):
        raise TypeError(text)
    return Reply(
        text,
        refused=bool(refusal) or finish_reason == "content_filter",
        cut_off=finish_reason == "length",
        details={"model": completion.get("model"), "finish_reason": finish_reason, "usage": completion.get("usage")},
    )
