"""Ratings as arrays, by source, with the derived measures worked out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis import stats
from annotation.instrument import Instrument, Variable
from annotation.measures import Measure, measures_of
from annotation.ratings import HUMAN, MODEL, Rating
from annotation.spec import Questionnaire

Codes = NDArray[np.int64]
MISSING = -1


@dataclass(frozen=True)
class Source:
    """All people together, or one model. Every array has one entry per rating."""

    name: str
    item: Codes
    rater: Codes
    options: dict[str, Codes]  # positions in each variable's options, by variable key

    @property
    def item_count(self) -> int:
        return len(np.unique(self.item))

    @property
    def rater_count(self) -> int:
        return len(np.unique(self.rater))

    def answers(self, key: str) -> stats.Answers:
        given = self.options[key] != MISSING
        return stats.Answers(
            self.item[given], self.options[key][given], self.rater[given] if self.name == HUMAN else None
        )


class Dataset:
    def __init__(self, questionnaire: Questionnaire, ratings: Iterable[Rating]) -> None:
        self.questionnaire = questionnaire
        self.instrument = Instrument(questionnaire.questions)
        self.measures = measures_of(questionnaire.measures, self.instrument)
        self._asked = {key: variable for key, variable in self.instrument.variables.items() if variable.options}
        self.variables = [*self._asked.values(), *(measure.variable for measure in self.measures)]

        by_source: dict[str, list[Rating]] = {HUMAN: []}
        scenarios: dict[str, str] = {}
        for rating in ratings:
            by_source.setdefault(rating.respondent if rating.kind == MODEL else HUMAN, []).append(rating)
            scenarios[rating.item] = f"scenario {rating.scenario}" if rating.scenario else f"item {rating.item}"
        # Sorted, so that the order of the rows changes no resample.
        self._item_index = {item: index for index, item in enumerate(sorted(scenarios))}
        self.scenario_of_item = index_of([scenarios[item] for item in self._item_index])
        self.people = self._source(HUMAN, by_source.pop(HUMAN))
        models = [self._source(name, answers) for name, answers in by_source.items()]
        self.models = sorted(
            models, key=lambda model: (self.scenarios_among(model.item) < stats.MIN_SCENARIOS, model.name)
        )

    @property
    def sources(self) -> list[Source]:
        return [self.people, *self.models]

    def scenarios_among(self, items: NDArray[np.integer]) -> int:
        return len(np.unique(self.scenario_of_item[items]))

    def _source(self, name: str, ratings: Sequence[Rating]) -> Source:
        options = {key: encode(variable, ratings) for key, variable in self._asked.items()}
        options |= {measure.variable.key: self._derive(measure, options) for measure in self.measures}
        items = np.array([self._item_index[rating.item] for rating in ratings], dtype=np.int64)
        return Source(name, items, index_of([rating.respondent for rating in ratings]), options)

    def _derive(self, measure: Measure, options: dict[str, Codes]) -> Codes:
        """1 if any input is positive. Otherwise a missing input leaves it missing, never 0."""
        inputs = measure.positive_values()
        positive = [np.isin(options[key], [self._asked[key].values.index(v) for v in inputs[key]]) for key in inputs]
        missing = [options[key] == MISSING for key in inputs]
        return np.select([np.any(positive, axis=0), np.any(missing, axis=0)], [1, MISSING], default=0)


def encode(variable: Variable, ratings: Sequence[Rating]) -> Codes:
    position: dict[str | None, int] = {value: index for index, value in enumerate(variable.values)} | {None: MISSING}
    return np.array([position[rating.answers.get(variable.key)] for rating in ratings], dtype=np.int64)


def index_of(names: Sequence[str]) -> Codes:
    index = {name: number for number, name in enumerate(sorted(set(names)))}
    return np.array([index[name] for name in names], dtype=np.int64)
