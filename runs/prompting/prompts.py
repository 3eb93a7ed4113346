"""What a model is asked: the raters' own instructions, item, questions and options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from annotation.models import Item, Study
from annotation.questions.instrument import NOT_PICKED, Question
from annotation.questions.placeholders import TOKEN, fill, name_of
from annotation.spec import Option

TEMPLATE = "{instructions}\n\n{item_name}:\n{text}"
QUESTIONS = "questions"  # the placeholder at which a template wants them; without it they come last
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
    closing: str = ""

    @property
    def text(self) -> str:
        """Every question in one message."""
        blocks = [self.context, "Questions:"]
        for _, group in groupby(self.asks, key=lambda ask: ask.question if ask.subject else ask.key):
            blocks.append(describe(list(group)))
        return "\n\n".join(filter(None, [*blocks, self.closing, REPLY_FORMAT]))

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


def build_prompt(study: Study, item: Item, template: str = "", questions: Sequence[Question] | None = None) -> Prompt:
    """In the study's and the item's own language. Neither needs to be saved."""
    template, values = template or TEMPLATE, template_values(study, item)
    slot = next((match for match in TOKEN.finditer(template) if match[1] and name_of(match) == QUESTIONS), None)
    context, closing = (template[: slot.start()], template[slot.end() :]) if slot else (template, "")
    asks = asks_for(study.instrument.questions if questions is None else questions, item)
    return Prompt(fill(context, values).strip(), asks, fill(closing, values).strip())


def template_values(study: Study, item: Item) -> dict[str, str]:
    own = {"instructions": fill(study.spec.instructions, {}), "item_name": study.item_name, QUESTIONS: ""}
    return item.piped_values | own


def asks_for(questions: Sequence[Question], item: Item) -> list[Ask]:
    piped = item.piped_values
    return [ask for question in questions for ask in word(question, piped)]


def word(question: Question, piped: Mapping[str, str]) -> list[Ask]:
    """One for each of the question's variables, which share their wording and their options."""

    def caption(option: Option) -> str:
        label = option.caption_for(piped)
        return f"{label} ({fill(option.hint, piped)})" if option.hint else label

    options = {option.value: caption(option) for option in question.variables[0].options}
    parts = [question.text, question.hint]
    if question.none_label:
        parts.append(f"If none applies, that means: {question.none_label}.")
    if question.levels:
        options[NOT_PICKED.value] = "Does not apply"
        parts += ["For each that applies:", question.level_text or "how much?"]
    elif question.takes_picks:
        options = dict(zip(options, ("Does not apply", "Applies"), strict=True))
    text, heading = fill(" ".join(filter(None, parts)), piped), fill(question.section, piped)
    text = f"[{heading}] {text}" if heading else text
    return [
        Ask(variable.key, text, caption(variable.pick) if variable.pick else "", options, question.optional)
        for variable in question.variables
    ]
