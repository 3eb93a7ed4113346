"""Made-up answers, for a study that is a simulation."""

import math
from collections.abc import Mapping
from functools import lru_cache
from random import Random

from annotation.models import Item
from annotation.questions.instrument import NOT_PICKED, Answers, Instrument, Question

# By question key and option: a relative weight for a choice or scale, and a percentage for a pick.
Tendencies = Mapping[str, Mapping[str, float]]

DEFAULT_WEIGHT, DEFAULT_PERCENT = 1, 3
# In place of a question's key: how much likelier each option is on a scenario that pulls the scales up.
WITH_THE_SCALES = "with the scales"


@lru_cache(maxsize=65_536)
def leaning(scenario: str, topic: str) -> float:
    """How far a scenario pulls every respondent one way, so that they partly agree."""
    return Random(f"{scenario}/{topic}").gauss(0, 0.8) if scenario else 0


class Simulator:
    """A `decisiveness` above 1 favours each scenario's likeliest answers, as models tend to."""

    def __init__(self, tendencies: Tendencies, seed: int, decisiveness: float = 1) -> None:
        self.rng = Random(seed)
        self._tendencies, self._decisiveness = tendencies, decisiveness

    def answer(self, instrument: Instrument, item: Item | None = None) -> Answers:
        scenario = (item.scenario or item.key) if item else ""
        answers: Answers = {}
        for question in instrument.questions:
            if question.takes_picks:
                answers |= self._pick(question, scenario)
            else:
                answers[question.key] = self._choose(question, scenario) if question.options else "(simulated)"
        return answers

    def _pulls(self, question: Question, scenario: str) -> list[float]:
        if question.type == "scale":
            points = question.variables[0].points
            heights = {point.value: 2 * position / (len(points) - 1) - 1 for position, point in enumerate(points)}
            pulls = [leaning(scenario, "scales") * heights.get(option.value, 0) for option in question.options]
        else:
            slopes, gravity = self._tendencies.get(WITH_THE_SCALES, {}), leaning(scenario, "scales")
            pulls = [
                leaning(scenario, f"{question.family}/{option.value}") + slopes.get(option.value, 0) * gravity
                for option in question.options
            ]
        return [math.exp(pull * self._decisiveness) for pull in pulls]

    def _choose(self, question: Question, scenario: str) -> str:
        given, values = self._tendencies.get(question.key, {}), question.variables[0].values
        pulls = zip(values, self._pulls(question, scenario), strict=True)
        return self.rng.choices(values, [given.get(value, DEFAULT_WEIGHT) * pull for value, pull in pulls])[0]

    def _pick(self, question: Question, scenario: str) -> Answers:
        given, answers = self._tendencies.get(question.key, {}), Answers()
        pulls = self._pulls(question, scenario)
        for option, variable, pull in zip(question.options, question.variables, pulls, strict=True):
            percent = given.get(option.value, DEFAULT_PERCENT)
            is_picked = self.rng.random() < percent * pull / (percent * pull + 100 - percent)
            answers[variable.key] = self._strength(variable.values[1:]) if is_picked else NOT_PICKED.value
        return answers

    def _strength(self, levels: tuple[str, ...]) -> str:
        peak = 1.5 * self._decisiveness**2
        return levels[min(int(len(levels) * self.rng.betavariate(peak, peak)), len(levels) - 1)]
