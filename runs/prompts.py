"""What a model is asked: the raters' own instructions, item, questions and options, with no persona."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from annotation.instrument import NOT_PICKED, Question, Variable
from annotation.models import Item, Study
from annotation.piping import fill
from annotation.spec import Option

REPLY_FORMAT = (
    "Reply with one JSON object and nothing else. Give every key listed above. "
    "Where options are listed, the value is the quoted code of the option that you choose."
)


@dataclass(frozen=True)
class Ask:
    """One variable, worded for one item."""

    key: str
    question: str
    subject: str  # the option that this variable rates, where the question takes picks
    options: dict[str, str]  # captions by value; none for typed text
    optional: bool

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.options)} if self.options else {"type": "string"}


@dataclass(frozen=True)
class Prompt:
    context: str
    asks: list[Ask]

    @property
    def text(self) -> str:
        """Every question in one message."""
        blocks = [self.context, "Questions:"]
        for _, group in groupby(self.asks, key=lambda ask: ask.question if ask.subject else ask.key):
            blocks.append(describe(list(group)))
        return "\n\n".join([*blocks, REPLY_FORMAT])

    @property
    def schema(self) -> dict[str, Any]:
        properties = {ask.key: ask.schema for ask in self.asks}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def describe(asks: list[Ask]) -> str:
    first = asks[0]
    lines = [first.question]
    if first.subject:
        lines += ["Keys:", *(f'  "{ask.key}": {ask.subject}' for ask in asks)]
    else:
        lines.append(f'Key: "{first.key}"')
    if first.options:
        lines += ["Options:", *(f'  "{value}": {caption}' for value, caption in first.options.items())]
    else:
        lines.append("Answer in your own words." + (' You may leave it empty: "".' if first.optional else ""))
    return "\n".join(lines)


def build_prompt(study: Study, item: Item) -> Prompt:
    instructions = fill(study.spec.instructions, {})
    context = f"{instructions}\n\n{study.item_name}:\n{item.text}".strip()
    questions, piped = study.instrument.questions, item.piped_values
    return Prompt(context, [word(q, variable, piped) for q in questions for variable in q.variables])


def word(question: Question, variable: Variable, piped: Mapping[str, str]) -> Ask:
    def caption(option: Option) -> str:
        label = option.caption_for(piped)
        return f"{label} ({fill(option.hint, piped)})" if option.hint else label

    options = {option.value: caption(option) for option in variable.options}
    parts = [question.text, question.hint]
    if question.none_label:
        parts.append(f"If none applies, that means: {question.none_label}.")
    if variable.pick and question.levels:
        options[NOT_PICKED.value] = "Does not apply"
        parts += ["For each that applies:", question.level_text or "how much?"]
    elif variable.pick:
        options = dict(zip(options, ("Does not apply", "Applies"), strict=True))
    text = fill(" ".join(filter(None, parts)), piped)
    heading = fill(question.section, piped)
    subject = caption(variable.pick) if variable.pick else ""
    return Ask(variable.key, f"[{heading}] {text}" if heading else text, subject, options, question.optional)
