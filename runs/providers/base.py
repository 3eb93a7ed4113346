"""The small interface behind which every kind of model sits."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, Protocol

from runs.prompts import Prompt

Request = dict[str, Any]

REASONING_LEVELS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
REPLY_TOKENS, REASONING_TOKENS = 8_192, 24_576


@dataclass(frozen=True)
class ModelSettings:
    provider: str
    name: str
    base_url: str = ""
    api_key_env: str = ""
    temperature: float = 1  # servers differ in their default, and samples must show the model's own spread
    reasoning: str = ""  # one of REASONING_LEVELS or a number of tokens; empty leaves it to the server
    max_tokens: int | None = None

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def identity(self) -> "ModelSettings":
        """All that can change an answer, which the key's variable cannot."""
        return replace(self, api_key_env="", temperature=float(self.temperature))  # 1 and 1.0 must digest alike


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Chat:
    """What to ask a model, in no provider's format."""

    messages: Sequence[Message]
    schema: dict[str, Any] | None = None  # JSON Schema of the reply; none for free text
    max_tokens: int | None = None  # the model's own setting comes first
    is_completion: bool = False  # for a base model: continue the text, with no chat template
    sheet: Prompt | None = None  # the last message as separate questions, for a provider that scores options

    @property
    def system(self) -> str:
        return "\n\n".join(message.content for message in self.messages if message.role == "system")

    @property
    def turns(self) -> list[Message]:
        return [message for message in self.messages if message.role != "system"]

    @property
    def text(self) -> str:
        return "\n\n".join(message.content for message in self.messages)


def reply_limit(model: ModelSettings, chat: Chat) -> int:
    """The most tokens in a reply, reasoning included, for where there has to be a limit."""
    thinking = 0 if model.reasoning in ("", "none") else REASONING_TOKENS
    thinking = int(model.reasoning) if model.reasoning.isdigit() else thinking
    return model.max_tokens or (chat.max_tokens or REPLY_TOKENS) + thinking


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int  # as billed, so with the reasoning tokens
    reasoning_tokens: int | None = None


@dataclass(frozen=True)
class Reply:
    text: str
    refused: bool = False
    cut_off: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    usage: Usage | None = None
    model: str = ""  # as the server reported it
    body: str = ""  # all that the server sent


class Adaptation(StrEnum):
    """A change of form that a server demanded."""

    SCHEMA_IN_PROMPT = "schema_in_prompt"
    NO_TEMPERATURE = "no_temperature"
    OTHER_LIMIT_NAME = "other_limit_name"

    @property
    def note(self) -> str:
        return {
            Adaptation.SCHEMA_IN_PROMPT: "The server refused JSON Schema, so the schema was put in the prompt.",
            Adaptation.NO_TEMPERATURE: "The server refused the temperature, so its own default was used.",
            Adaptation.OTHER_LIMIT_NAME: "The server wanted the token limit under its other name.",
        }[self]


class CallError(Exception):
    """This call failed, and the same call would fail again."""

    def __init__(self, message: str, *, body: str = "", may_be_billed: bool = False) -> None:
        super().__init__(message)
        self.body, self.may_be_billed = body, may_be_billed


class PassingError(CallError):
    """The same call may work later."""

    def __init__(self, message: str, *, body: str = "", may_be_billed: bool = False, retry_after: float = 0) -> None:
        super().__init__(message, body=body, may_be_billed=may_be_billed)
        self.retry_after = retry_after


class FormError(CallError):
    """The server may take the same call in another form."""

    def __init__(self, message: str, adaptation: Adaptation, *, body: str) -> None:
        super().__init__(message, body=body)
        self.adaptation = adaptation


class FatalError(CallError):
    """No call of this run can work until someone acts: a bad key, an unknown model."""


class Provider(Protocol):
    """Only `send` is slow or loads an SDK."""

    def check(self) -> None:
        """Raises a `FatalError` if no call can work from this process."""

    def build_request(self, chat: Chat, adaptations: Collection[str] = ()) -> Request:
        """All that the call depends on, as JSON. It is stored, so it holds no key."""

    def send(self, request: Request) -> Reply:
        """One independent sample. It makes one try, and raises a `CallError` on failure."""

    def close(self) -> None: ...
