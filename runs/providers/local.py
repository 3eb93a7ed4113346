"""A Hugging Face model on this machine.

It is asked one variable at a time. Each option gets a code, the model's probability for each code is read off,
and a sample is a draw from those probabilities. So even a tiny model always gives a valid answer.
"""

import json
import random
from functools import lru_cache
from string import ascii_uppercase
from threading import Lock

from runs.prompts import Ask, Prompt
from runs.providers.base import ModelSettings, Reply, Request
from runs.providers.language_model import load_model

ONE_AT_A_TIME = Lock()  # a forward pass already uses every core


class LocalScorer:
    def __init__(self, model: ModelSettings) -> None:
        self._name = model.name

    def build_request(self, prompt: Prompt) -> Request:
        questions = {ask.key: {"text": put(ask), "codes": codes_for(ask)} for ask in prompt.asks}
        return {"model": self._name, "context": prompt.context, "questions": questions}

    def send(self, request: Request) -> Reply:
        with ONE_AT_A_TIME:
            model = load_model(self._name)
            probabilities = score(json.dumps(request))
            answers = {
                key: draw(probabilities[key]) if question["codes"] else model.write(message(request, key))
                for key, question in request["questions"].items()
            }
        return Reply(json.dumps(answers, ensure_ascii=False), details={"probabilities": probabilities})


def codes_for(ask: Ask) -> dict[str, str]:
    """Option values by code. Codes are equally long, so that no option gains by having a short label."""
    count = len(ask.options)
    numbers = (str(number).zfill(len(str(count))) for number in range(1, count + 1))
    return dict(zip(ascii_uppercase if count <= len(ascii_uppercase) else numbers, ask.options, strict=False))


def put(ask: Ask) -> str:
    """The subject comes last, so that the picks of one question share all that goes before."""
    options = [f"{code}. {ask.options[value]}" for code, value in codes_for(ask).items()]
    instruction = "Answer with the label of one option" if options else "Answer in one sentence"
    return "\n".join(
        [ask.question, *options, f"{instruction}, for: {ask.subject}" if ask.subject else f"{instruction}."]
    )


def message(request: Request, key: str) -> str:
    return f"{request['context']}\n\n{request['questions'][key]['text']}"


@lru_cache(maxsize=64)
def score(request_json: str) -> dict[str, dict[str, float]]:
    """Probabilities by variable and option. They are cached, since an item's samples differ only in the draw."""
    request = json.loads(request_json)
    model, scored = load_model(request["model"]), {}
    for key, question in request["questions"].items():
        if codes := question["codes"]:
            chances = model.probabilities(message(request, key), list(codes))
            scored[key] = dict(zip(codes.values(), chances, strict=True))
    return scored


def draw(probabilities: dict[str, float]) -> str:
    return random.choices(list(probabilities), list(probabilities.values()))[0]
