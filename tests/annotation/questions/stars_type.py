"""`type: stars`: from one star up to `most`. Its variable is of a known kind, so this is all that it needs."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from annotation.questions.types.one_option import OneOption
from annotation.questions.variables import Variable, VariableKind
from annotation.spec import BaseQuestion, Option
from annotation.spec.questions import QUESTION_TYPES

UNSURE = Option(value="unsure", label="Cannot say")


class StarsQuestion(BaseQuestion):
    type: Literal["stars"]
    most: Annotated[int, Field(ge=2, le=10)] = 5


@QUESTION_TYPES.register("stars", StarsQuestion)
@dataclass(frozen=True)
class Stars(OneOption):
    most: int = 5

    def make_variables(self):
        stars = [Option(value=str(count), label="★" * count) for count in range(1, self.most + 1)]
        return [Variable(self.key, (*stars, UNSURE), off_scale=(UNSURE.value,), kind=VariableKind.SCALE)]
