"""A yes-or-no measure as a classification task: people's vote is the gold label, and a model predicts it."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.arrays import Floats, Mask, Tables, ratio


@dataclass(frozen=True)
class GoldRule:
    """How people's answers to a unit become its gold label. A unit needs two of them to count.

    Scores hold two tables: answers, and yeses.
    """

    two_are_enough: bool = False  # in place of a strict majority
    ties_are_negative: bool = False  # in place of being dropped

    def is_tie(self, answers: Floats, yeses: Floats) -> Mask:
        is_even: Mask = (answers >= 2) & (2 * yeses == answers)
        return is_even & (not self.two_are_enough)

    def is_kept(self, answers: Floats, yeses: Floats) -> Mask:
        return ~self.is_tie(answers, yeses) | self.ties_are_negative

    def is_positive(self, answers: Floats, yeses: Floats) -> Mask:
        return yeses >= 2 if self.two_are_enough else 2 * yeses > answers

    def model_terms(self, people: Tables, model: Tables) -> Tables:
        """Units, true positives, predicted positives and gold positives. A prediction is the model's share of yeses."""
        counted = (people[0] >= 2) & (model[0] > 0) & self.is_kept(*people)
        gold = (counted & self.is_positive(*people)).astype(np.float64)
        predicted = np.where(counted, ratio(model[1], model[0]), 0)
        return [counted.astype(np.float64), gold * predicted, predicted, gold]

    def pair_terms(self, people: Tables, first: Tables, second: Tables) -> Tables:
        """Two models' terms one after the other, on the units that both answered."""
        shared = [table * (first[0] > 0) * (second[0] > 0) for table in people]
        return [*self.model_terms(shared, first), *self.model_terms(shared, second)]

    def human_terms(self, people: Tables) -> Tables:
        """As `model_terms`, with each answer in turn as the prediction and the others as gold. Units weigh alike."""
        answers, yeses = people
        counted = answers >= 2
        said_yes = np.where(counted, ratio(yeses, answers), 0)
        hits = said_yes * self.is_positive(answers - 1, yeses - 1)
        misses = (counted - said_yes) * self.is_positive(answers - 1, yeses)
        predicted = said_yes * self.is_kept(answers - 1, yeses - 1)
        return [counted.astype(np.float64), hits, predicted, hits + misses]


def scores(units: Floats, hits: Floats, predicted: Floats, gold: Floats) -> dict[str, Floats]:
    return {"precision": ratio(hits, predicted), "recall": ratio(hits, gold), "f1": ratio(2 * hits, predicted + gold)}


def always_yes(units: Floats, hits: Floats, predicted: Floats, gold: Floats) -> dict[str, Floats]:
    """The F1 of always saying yes: 2ȳ / (1 + ȳ), where ȳ is the share of gold labels that are positive."""
    return {"always_yes_f1": ratio(2 * gold, units + gold)}


def f1_difference(*totals: Floats) -> dict[str, Floats]:
    return {"f1_difference": scores(*totals[:4])["f1"] - scores(*totals[4:])["f1"]}
