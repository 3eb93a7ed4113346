"""The chances from which a question type draws a simulated answer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from annotation.spec import Option

# By question key and option: a relative weight for a choice or scale, and a percentage for a pick.
Tendencies = Mapping[str, Mapping[str, float]]

# In place of a question's key: how much likelier each option is on a scenario that pulls the scales up.
WITH_THE_SCALES = "with the scales"
# Likewise: how far an item pulls the scales up if it has a certain cell, named as in `harm=means`.
WITH_THE_COLUMNS = "with the columns"


@lru_cache(maxsize=65_536)
def leaning(scenario: str, topic: str) -> float:
    """How far a scenario pulls every respondent one way, so that they partly agree."""
    return Random(f"{scenario}/{topic}").gauss(0, 0.8) if scenario else 0


@dataclass(frozen=True)
class Leanings:
    """How one simulated respondent leans on one scenario."""

    rng: Random
    tendencies: Tendencies
    decisiveness: float
    scenario: str
    pull: float = 0  # up the scales, beyond the scenario's: by a factor's level, or by who the respondent is

    @property
    def along_scales(self) -> float:
        """How far the scenario pulls every scale up."""
        return leaning(self.scenario, "scales") + self.pull

    def towards_options(self, family: str, options: Sequence[Option]) -> list[float]:
        """How far the scenario pulls towards each of some options that have no order."""
        slopes = self.tendencies.get(WITH_THE_SCALES, {})
        return [
            leaning(self.scenario, f"{family}/{option.value}") + slopes.get(option.value, 0) * self.along_scales
            for option in options
        ]

    def as_odds(self, pulls: Iterable[float]) -> list[float]:
        """By how much each pull multiplies the odds of its option."""
        return [math.exp(pull * self.decisiveness) for pull in pulls]
