"""The small interface behind which every kind of model sits."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from runs.prompts import Prompt

Request = dict[str, Any]


@dataclass(frozen=True)
class ModelSettings:
    provider: str
    name: str
    base_url: str = ""
    api_key_env: str = ""

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"


@dataclass(frozen=True)
class Reply:
    text: str
    refused: bool = False
    cut_off: bool = False
    details: dict[str, Any] = field(default_factory=dict)


class CallError(Exception):
    """This call failed, and the same call would fail again."""

    def __init__(self, message: str, *, body: str = "") -> None:
        super().__init__(message)
        self.body = body


class PassingError(CallError):
    """The same call may work later."""

    def __init__(self, message: str, *, body: str = "", retry_after: float = 0) -> None:
        super().__init__(message, body=body)
        self.retry_after = retry_after


class FatalError(CallError):
    """No call of this run can work until someone acts: a bad key, an unknown model."""


class Provider(Protocol):
    def build_request(self, prompt: Prompt) -> Request:
        """All that the call depends on, as JSON. It is stored, so it holds no key."""

    def send(self, request: Request) -> Reply:
        """One independent sample. It makes one try, and raises a `CallError` on failure."""
