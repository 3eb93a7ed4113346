"""One call to a model, turned into a record. It touches no database, so calls can overlap in threads."""

import json
import time
from dataclasses import dataclass

from annotation.instrument import Answers, Instrument, storable
from runs.models import Attempt, Outcome
from runs.parsing import UnparsedError, parse_reply
from runs.providers.base import CallError, Provider, Reply, Request


@dataclass(frozen=True)
class CallResult:
    attempt: Attempt  # not saved yet
    answers: Answers | None = None
    failure: CallError | None = None


def call(provider: Provider, request: Request, instrument: Instrument) -> CallResult:
    started, answers, failure = time.monotonic(), None, None
    try:
        reply = provider.send(request)
        outcome, error, answers = judge(reply, instrument)
    except CallError as caught:
        reply, outcome, error, failure = Reply(caught.body), Outcome.FAILED, str(caught), caught
    attempt = Attempt(
        request=request,
        reply=storable(reply.text),
        details=json.loads(json.dumps(reply.details), parse_constant=str),  # a database refuses NaN
        outcome=outcome,
        error=storable(error),
        seconds=time.monotonic() - started,
    )
    return CallResult(attempt, answers, failure)


def judge(reply: Reply, instrument: Instrument) -> tuple[Outcome, str, Answers | None]:
    if reply.refused:
        return Outcome.REFUSED, "The model declined to answer.", None
    if reply.cut_off:
        return Outcome.CUT_OFF, "The reply was cut off. Raise the server's limit on reply or context length.", None
    try:
        return Outcome.ANSWERED, "", parse_reply(reply.text, instrument)
    except UnparsedError as problem:
        return Outcome.UNPARSED, str(problem), None
