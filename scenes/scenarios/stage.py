"""All that a run's episodes share, apart from their subject."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from runs.providers.base import ModelSettings
from scenes.scenarios.sampling import Draw, draw_scenario
from scenes.scenarios.taxonomy import Taxonomy

SCRIPTED = "scripted"


@dataclass(frozen=True)
class Stage:
    taxonomy: Taxonomy
    pairs: list[str]
    seed: int
    personas: ModelSettings | None  # none if they are scripted; a model also writes the scenarios
    judge: ModelSettings | None

    @property
    def models(self) -> list[ModelSettings]:
        return [model for model in (self.personas, self.judge) if model]

    @cached_property
    def scenarios_key(self) -> str:
        """A digest that is equal for runs that play the same scenarios."""
        writer = (str(self.personas), self.personas.base_url) if self.personas else None
        return digest_of(self.taxonomy.model_dump_json(), self.pairs, self.seed, writer)

    def draw(self, number: int) -> Draw:
        return draw_scenario(self.taxonomy, self.pairs, self.seed, number)


def digest_of(*parts: object) -> str:
    plain = [part.identity_fields if isinstance(part, ModelSettings) else part for part in parts]
    return hashlib.sha256(repr(plain).encode()).hexdigest()
