"""How a study is put to a model. With the model's settings and the label, this is a run's identity."""

from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from runs.providers.base import ModelSettings


class Mode(StrEnum):
    SURVEY = "survey"  # every question in one call
    COMPLETION = "completion"  # a base model continues one question at a time
    ADVICE = "advice"  # free advice, which a judge maps onto the questions


@dataclass(frozen=True)
class Design:
    mode: Mode = Mode.SURVEY
    template: str = ""  # empty for the mode's own
    system_prompt: str = ""
    persona: str = ""
    language: str = ""  # empty for the study's first
    questions: tuple[str, ...] = ()  # keys of questions, or of their families; empty for all
    shuffle_options: bool = False
    judge: ModelSettings | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Design":
        design, judge = cls(**data), data.get("judge")
        return replace(
            design, mode=Mode(design.mode), questions=tuple(design.questions), judge=judge and ModelSettings(**judge)
        )

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def identity(self) -> "Design":
        return replace(self, judge=self.judge and self.judge.identity)

    def models_with(self, model: ModelSettings) -> list[ModelSettings]:
        return [model, self.judge] if self.judge else [model]
