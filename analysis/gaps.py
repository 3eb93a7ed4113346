"""Where each model parts most from people."""

from dataclasses import dataclass

import numpy as np

from analysis.dataset import Dataset, Source
from analysis.results import Results
from analysis.shares import full_title, share_of, shares_of
from analysis.stats import AMPLE_SCENARIOS, MIN_SCENARIOS, Estimate, holm

GAPS_SHOWN = 6
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Gap:
    question: str
    answer: str
    estimate: Estimate
    beyond_chance: bool | None  # None with no interval, or on so few scenarios that the test would cry wolf


@dataclass(frozen=True)
class ModelGaps:
    model: str
    compared: int
    largest: list[Gap]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(gap.estimate.note for gap in self.largest if gap.estimate.note))


def largest_gaps(dataset: Dataset, results: Results, model: Source) -> ModelGaps:
    """The largest of many gaps are large partly by luck, so the test corrects for all that were looked at."""
    shares = [
        (question, share.label, share) for question in dataset.instrument.questions for share in shares_of(question)
    ]
    shares += [(measure.question, measure.label, share_of(measure)) for measure in dataset.measures]
    compared = [
        (question, answer, share.gap(model.name, results), scenarios)
        for question, answer, share in shares
        if (scenarios := shared_scenarios(dataset, model, share.variable)) >= MIN_SCENARIOS
    ]
    adjusted = holm([1 if estimate.p is None else estimate.p for _, _, estimate, _ in compared])
    by_question: dict[str, Gap] = {}
    for (question, answer, estimate, scenarios), p in zip(compared, adjusted, strict=True):
        is_testable = estimate.p is not None and scenarios >= AMPLE_SCENARIOS
        gap = Gap(full_title(question), answer, estimate, p <= SIGNIFICANCE if is_testable else None)
        by_question[question.key] = max(by_question.get(question.key, gap), gap, key=size)
    return ModelGaps(model.name, len(compared), sorted(by_question.values(), key=size, reverse=True)[:GAPS_SHOWN])


def shared_scenarios(dataset: Dataset, model: Source, key: str) -> int:
    return dataset.scenarios_among(np.intersect1d(dataset.people.answers(key).item, model.answers(key).item))


def size(gap: Gap) -> float:
    return abs(gap.estimate.value or 0)
