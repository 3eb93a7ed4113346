"""What every provider that calls a server shares: its key, and what a failure means."""

import json
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from ssl import SSLContext
from threading import Lock
from types import ModuleType
from typing import Any

from django.utils.http import parse_http_date_safe

from annotation import limits
from annotation.instrument import as_number
from runs.providers import MAKERS
from runs.providers.base import (
    Adaptation,
    CallError,
    Chat,
    FatalError,
    FormError,
    ModelSettings,
    PassingError,
    Reply,
    Request,
    Usage,
)

TIMEOUT_SECONDS, CONNECT_SECONDS = 600, 10
LONGEST_WAIT_SECONDS = 300
NO_KEY = "no-key"  # an SDK insists on one, and would otherwise take its maker's key to a stranger's server
FATAL_STATUSES, PASSING_STATUSES = (401, 402, 403, 404, 405), (408, 409, 429)
FORM_STATUSES = (400, 422, 500, 501)  # some servers answer 500 to a field that they do not support
MOST_TOKENS = 10**9

BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)")  # Gemini says so with a 400
NO_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|billing_error|credit balance|usage limits|PerDay")
NO_MODEL = re.compile(r"model_not_found|invalid model|not a valid model|unknown model", re.IGNORECASE)
NO_REASONING = re.compile(r"reasoning|thinking|effort", re.IGNORECASE)
FILTERED = re.compile(r'"code": *"(content_filter|content_policy_violation|invalid_prompt)"|"flagged_input"')
# Such a message names the schema or the token limit too, but it is about one request's size, and not about its form.
TOO_LONG = re.compile(r"context.(length|size|window)|(prompt|input) is too long|tokens\W* is too large", re.IGNORECASE)
DEMANDS = {
    Adaptation.OTHER_LIMIT_NAME: r"(?=.*max_(completion_)?tokens)(?=.*(support|unknown|unrecogni|permitted|instead))",
    Adaptation.NO_TEMPERATURE: r"temperature",
    Adaptation.SCHEMA_IN_PROMPT: r"response_?format|schema|structured.output|(output|config).format|grammar",
}


class Hosted(ABC):
    def __init__(self, model: ModelSettings) -> None:
        self._model = model
        self._key = os.environ.get(model.api_key_env, "").strip() if model.api_key_env else ""
        self._is_makers = model.base_url == MAKERS[model.provider].url
        self._client: Any = None
        self._connecting = Lock()
        # Servers echo a key that they reject. A few letters are a dummy, and replacing them would garble replies.
        as_in_json = "".join(rf"(?:\\?{re.escape(letter)}|\\u(?i:{ord(letter):04x}))" for letter in self._key)
        self._echo = re.compile(as_in_json) if len(self._key) >= 8 else None

    @abstractmethod
    def _connect(self) -> Any:
        """The SDK's client, with its retries off: the shift retries, and records each try."""

    @abstractmethod
    def _post(self, request: Request) -> str:
        """The body of a successful reply."""

    @abstractmethod
    def _read(self, data: Any) -> Reply: ...

    def check(self) -> None:
        if self._model.api_key_env and not self._key:
            raise FatalError("No key was found: the variable for it is not set where the worker runs. " + self._hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise FatalError(f"The key in {self._model.api_key_env} holds a character that no key has. Copy it again.")

    def load(self) -> None:
        """Takes seconds the first time, and makes no call."""
        with self._connecting:
            self._client = self._client or self._connect()

    def send(self, request: Request) -> Reply:
        self.load()
        try:
            body = self._without_key(self._post(request))
        except CallError as error:
            if FILTERED.search(error.body):
                return Reply("", refused=True, usage=Usage(0, 0), body=error.body)
            raise
        try:
            reply = self._read(json.loads(body))
            if isinstance(reply.text, str):
                # Some gateways fill their counts with zeros, under which a budget would never run out.
                is_counted = reply.usage and (
                    reply.usage.output_tokens or (reply.usage.input_tokens and not reply.text)
                )
                return replace(reply, body=body, usage=reply.usage if is_counted else None)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise PassingError("The server's reply is not in the provider's format.", body=body, may_be_billed=True)

    def close(self) -> None:
        if self._client:
            self._client.close()

    @property
    def _hint(self) -> str:
        return f"Set {self._model.api_key_env}." if self._model.api_key_env else "Name its key with --api-key-env."

    def _client_options(self, sdk: ModuleType, custom_headers_env: str, withheld: list[str]) -> dict[str, Any]:
        """OpenAI's and Anthropic's SDKs are built alike. Headers from the environment are for the maker alone."""
        from_env = [line.partition(":")[0].strip() for line in os.environ.get(custom_headers_env, "").split("\n")]
        omitted = [name for name in from_env + withheld if name and name.lower() != "authorization"]
        headers = dict.fromkeys([] if self._is_makers else omitted, sdk.omit)
        return {
            "api_key": self._key or NO_KEY,
            "base_url": self._model.base_url,
            "timeout": sdk.Timeout(TIMEOUT_SECONDS, connect=CONNECT_SECONDS),
            "max_retries": 0,
            "default_headers": headers | {"Authorization": f"Bearer {self._key or NO_KEY}"},
            "http_client": sdk.DefaultHttpxClient(**http_options()),
        }

    def _post_with(self, sdk: ModuleType, path: str, request: Request) -> str:
        """The SDK's plain `post` sends the request exactly as it is stored, for half the work of its typed methods."""
        import httpx2

        content = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        try:
            with closing(self._client.post(path, content=content, cast_to=httpx2.Response, stream=True)) as response:
                return self._within_limit(response.iter_bytes())
        except sdk.APIStatusError as error:
            raise self._rejection(error.status_code, error.response.text, error.response.headers) from None
        except sdk.APIConnectionError as error:
            raise self._unreachable(error.__cause__ or error) from None

    def _within_limit(self, chunks: Iterator[bytes]) -> str:
        body = bytearray()
        try:
            while len(body) <= limits.REPLY_BYTES and (chunk := next(chunks, None)) is not None:
                body += chunk
        except Exception as error:  # past the headers, an SDK passes on its HTTP library's own errors
            raise PassingError(f"The reply broke off: {self._without_key(str(error))}", may_be_billed=True) from None
        if len(body) > limits.REPLY_BYTES:
            megabytes = limits.REPLY_BYTES // limits.MEGABYTE
            raise CallError(f"The reply is over the limit of {megabytes} MB.", may_be_billed=True)
        return body.decode(errors="replace")

    def _unreachable(self, cause: BaseException) -> CallError:
        was_sent = type(cause).__name__ not in ("ConnectError", "ConnectTimeout")
        message = f"Could not reach {self._model.base_url}: {self._without_key(str(cause)) or type(cause).__name__}"
        return PassingError(message, may_be_billed=was_sent)

    def _rejection(self, status: int, body: str, headers: Mapping[str, str]) -> CallError:
        body = self._without_key(body)[: limits.REPLY_BYTES]
        said = "".join(filter(str.isprintable, " ".join(message_in(body).split())[:2_000]))
        message, wait = f"The server answered {status}: {said[:300]}", seconds_to_wait(headers, body)
        if status == 401 or BAD_KEY.search(body):
            return FatalError(f"{message} {self._hint}", body=body)
        if 300 <= status < 400:
            return FatalError(f"{message} It redirects elsewhere. Give the final address.", body=body)
        if status in FATAL_STATUSES or NO_QUOTA.search(body) or (status < 500 and NO_MODEL.search(body)):
            return FatalError(message, body=body)
        if wait > LONGEST_WAIT_SECONDS:
            return FatalError(f"{message} It asks for a wait of {wait:,.0f} s.", body=body)
        for adaptation, demand in DEMANDS.items() if status in FORM_STATUSES and not TOO_LONG.search(said) else ():
            if re.search(demand, said, re.IGNORECASE):
                return FormError(message, adaptation, body=body)
        if status in PASSING_STATUSES or status >= 500:
            return PassingError(message, body=body, retry_after=wait)
        if self._model.reasoning and NO_REASONING.search(said):
            return FatalError(f"{message} Try another --reasoning.", body=body)
        return CallError(message, body=body)

    def _without_key(self, text: str) -> str:
        return self._echo.sub("[key]", text) if self._echo else text


@cache
def trusted_certificates() -> SSLContext:
    import httpx2

    return httpx2.create_ssl_context()


def http_options() -> dict[str, Any]:
    import httpx2

    return {
        "follow_redirects": False,  # a key goes to one address only
        "verify": trusted_certificates(),
        "limits": httpx2.Limits(max_connections=None, max_keepalive_connections=100),
    }


def message_in(body: str) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        data = json.loads(body)
        return str(data.get("error", data)["message"])
    return body


def seconds_to_wait(headers: Mapping[str, str], body: str) -> float:
    """`Retry-After` holds seconds or a date. Gemini names its wait in the body."""
    if delay := re.search(r'"retryDelay": *"(\d+(?:\.\d+)?)s"', body):
        return float(delay[1])
    if milliseconds := as_number(headers.get("retry-after-ms", "")):
        return milliseconds / 1000
    moment = parse_http_date_safe(retry_after := headers.get("retry-after", ""))
    return (as_number(retry_after) or 0) if moment is None else moment - time.time()


def with_schema_in_prompt(chat: Chat) -> Chat:
    if chat.schema is None:
        return chat
    *earlier, last = chat.messages
    schema = json.dumps(chat.schema, ensure_ascii=False)
    content = f"{last.content}\n\nYour reply must be JSON that follows this JSON Schema:\n{schema}"
    return replace(chat, messages=[*earlier, replace(last, content=content)], schema=None)


def token_count(usage: Any, *path: str) -> int | None:
    """A count from a server's usage figures, where it gave a sound one."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if type(usage) is int and 0 <= usage < MOST_TOKENS else None
