"""`type: span`: a range of whole numbers, such as 10 to 25 minutes. All that a new type needs is in this file."""

import re
from dataclasses import dataclass
from typing import Literal

from django.template import Template
from pydantic import PositiveInt

from annotation.errors import quote
from annotation.questions.model_asks import Ask
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.variables import Variable
from annotation.spec import BaseQuestion, ShownText
from annotation.spec.questions import QUESTION_TYPES

CONTROL = """
<fieldset id="{{ field.html_id }}"><legend>{{ field.text }}</legend>{% include "questions/help.html" %}
{% for name, entered in field.context.ends %}<input type="number" name="{{ name }}" value="{{ entered }}">{% endfor %}
<span>{{ field.context.unit }}</span></fieldset>
"""


class SpanQuestion(BaseQuestion):
    type: Literal["span"]
    unit: ShownText
    most: PositiveInt = 100


@dataclass(frozen=True)
class SpanVariable(Variable):
    most: int = 0

    def reply_as_text(self, given):
        return " to ".join(map(str, given)) if isinstance(given, list) else None

    def read(self, given):
        ends = re.fullmatch(r"(\d{1,9}) ?(?:to|\.\.) ?(\d{1,9})", given)
        if not ends or not int(ends[1]) <= int(ends[2]) <= self.most:
            raise ValueError(f"{quote(given)} is not a span within 0 to {self.most}")
        return f"{int(ends[1])}..{int(ends[2])}"


class SpanAsk(Ask):
    schema = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
    guidance = ["Give the least and the most, as [least, most]."]
    guidance_alone = "Answer as in '2 to 5'"


@QUESTION_TYPES.register("span", SpanQuestion)
@dataclass(frozen=True)
class Span(Question):
    unit: str = ""
    most: int = 0

    template = Template(CONTROL)
    printed_template = Template("<p>{{ field.text }} From … to … {{ field.context.unit }}</p>")

    @property
    def field_names(self):
        return [f"{self.key}:from", f"{self.key}:to"]

    def make_variables(self):
        return [SpanVariable(self.key, (), kind="span", most=self.most)]

    def entered(self, given):
        return ["".join(given.get(name, [])) for name in self.field_names]

    def control(self, page):
        control = super().control(page)
        control.context["ends"] = list(zip(self.field_names, self.entered(page.given), strict=True))
        control.context["unit"] = fill(self.unit, page.piped)
        return control

    def read_form(self, form):
        ends = self.entered(form.given)
        form.answers[self.key] = None
        if any(ends) or not self.optional:
            try:
                form.answers[self.key] = self.variables[0].read(" to ".join(ends))
            except ValueError:
                form.errors[self.key] = f"Give two numbers up to {self.most}, the smaller first."

    def form_values(self, answers):
        ends = (answers.get(self.key) or "..").split("..")
        return {name: [end] for name, end in zip(self.field_names, ends, strict=True)}

    def asks(self, piped):
        text = self.text_for_model(piped, f"In {self.unit}, up to {self.most}.")
        return [SpanAsk(self.key, text, "", {}, self.optional)]

    def in_words(self, answers, piped):
        return f"{answers[self.key].replace('..', ' to ')} {fill(self.unit, piped)}"

    def codebook_text(self, variable):
        return f"{super().codebook_text(variable)} [least..most]"

    def simulate(self, leanings):
        least, most = sorted(leanings.rng.randint(0, self.most) for _ in range(2))
        return {self.key: f"{least}..{most}"}
