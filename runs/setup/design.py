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
        stored = cls(**data)
        judge = ModelSettings(**data["judge"]) if data.get("judge") else None
        return replace(stored, mode=Mode(stored.mode), questions=tuple(stored.questions), judge=judge)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def identity(self) -> "Design":
        return replace(self, judge=self.judge.identity if self.judge else None)

    def models_with(self, model: ModelSettings) -> list[ModelSettings]:
        """All that a run of `model` calls."""
        return [model, self.judge] if self.judge else [model]
