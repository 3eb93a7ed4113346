"""Fills a simulation study with made-up raters and a made-up model."""

import math
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import lru_cache
from random import Random

from django.db import transaction
from django.utils import timezone

from annotation.errors import BystanderError
from annotation.imports import include_imported, store_ratings
from annotation.instrument import NOT_PICKED, Answers, Question, Section
from annotation.models import Item, Study
from annotation.ratings import MODEL, Rating
from annotation.spec import InstructedCheck, MinimumTimeCheck
from surveys import places
from surveys.entry import enrol, new_token
from surveys.platforms import Arrival
from surveys.steps import steps_of, submit

# By question key and option: a relative weight for a choice or scale, and a percentage for a pick.
Tendencies = Mapping[str, Mapping[str, float]]

SLIP_CHANCE = 0.02  # of failing each check


@lru_cache(maxsize=4096)
def leaning(scenario: str, family: str, option: str = "") -> float:
    """How far a scenario pulls every respondent towards an option, so that raters partly agree."""
    return Random(f"{scenario}/{family}/{option}").gauss(0, 0.8)


class Simulator:
    """A `decisiveness` above 1 favours each scenario's likeliest answers, as a model tends to."""

    def __init__(self, tendencies: Tendencies, seed: int, decisiveness: float = 1) -> None:
        self.rng = Random(seed)
        self._tendencies, self._decisiveness = tendencies, decisiveness

    def answer(self, sections: Iterable[Section], item: Item | None) -> Answers:
        scenario = (item.scenario or item.key) if item else ""
        answers: Answers = {}
        for question in (question for section in sections for question in section.questions):
            if question.takes_picks:
                answers |= self._pick(question, scenario)
            else:
                answers[question.key] = self._choose(question, scenario) if question.options else "(simulated)"
        return answers

    def _pull(self, question: Question, scenario: str, position: int) -> float:
        if question.type == "scale":
            pull = leaning(scenario, "scales") * (position - (len(question.options) - 1) / 2)
        else:
            pull = leaning(scenario, question.family, question.options[position].value)
        return math.exp(pull * self._decisiveness) if scenario else 1

    def _choose(self, question: Question, scenario: str) -> str:
        given, values = self._tendencies.get(question.key, {}), question.variables[0].values
        weights = [given.get(value, 1) * self._pull(question, scenario, i) for i, value in enumerate(values)]
        return self.rng.choices(values, weights)[0]

    def _pick(self, question: Question, scenario: str) -> Answers:
        given, answers = self._tendencies.get(question.key, {}), Answers()
        for position, (option, variable) in enumerate(zip(question.options, question.variables, strict=True)):
            percent, levels = given.get(option.value, 3), variable.values[1:]
            odds = percent / (100 - percent) * self._pull(question, scenario, position)
            level = min(int(len(levels) * self.rng.betavariate(*[1.5 * self._decisiveness**2] * 2)), len(levels) - 1)
            answers[variable.key] = levels[level] if self.rng.random() < odds / (1 + odds) else NOT_PICKED.value
        return answers


def require_simulation(study: Study) -> None:
    if not study.is_simulation:
        raise BystanderError("Simulated answers can only go into a study that was created as a simulation.")


@transaction.atomic
def simulate_raters(study: Study, simulator: Simulator) -> None:
    """Raters take the real path, checks included, until every item has its ratings."""
    require_simulation(study)
    while places.has_free_place(study):
        check_answers, duration = behave(study, simulator.rng)
        now = timezone.now()
        participant = enrol(study, Arrival(), new_token(), now - duration)
        steps = steps_of(participant)
        for step in steps:
            answers = simulator.answer(step.sections, step.item)
            submit(participant, steps, {key: check_answers.get(key, value) for key, value in answers.items()}, now)


def behave(study: Study, rng: Random) -> tuple[Answers, timedelta]:
    """A rater's answers to the checks, and the time that they take."""
    answers: Answers = {}
    seconds = rng.uniform(300, 900)
    for check in study.spec.checks:
        slips = rng.random() < SLIP_CHANCE
        if isinstance(check, InstructedCheck):
            wrong = [option.value for option in check.options if option.value != check.expect]
            answers[check.key] = rng.choice(wrong) if slips else check.expect
        elif isinstance(check, MinimumTimeCheck):
            seconds = check.seconds * rng.uniform(0.4, 0.95) if slips else check.seconds + seconds
    return answers, timedelta(seconds=seconds)


def simulate_model(study: Study, simulator: Simulator, label: str, samples: int) -> None:
    require_simulation(study)
    ratings = [
        Rating(label, MODEL, item.key, item.scenario, sample, simulator.answer(study.instrument.sections, item))
        for item in study.items.order_by("position")
        for sample in range(samples)
    ]
    store_ratings(study, ratings)
    include_imported(study, {label})
