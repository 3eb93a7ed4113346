"""What every provider that calls a server shares: its key, its client and one try at a call."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache
from ssl import SSLContext
from threading import Lock
from types import ModuleType
from typing import Any

from annotation import limits
from runs.providers import MAKERS
from runs.providers.base import CallError, Chat, FatalError, ModelSettings, PassingError, Reply, Request, Usage
from runs.providers.rejections import FILTERED, rejection

TIMEOUT_SECONDS, CONNECT_SECONDS = 600, 10
NO_KEY = "no-key"  # an SDK insists on one, and would otherwise take its maker's key to a stranger's server
MOST_TOKENS = 10**9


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
        return rejection(status, body, headers, key_hint=self._hint, has_reasoning=bool(self._model.reasoning))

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
