"""Where each model parts most from people."""

from dataclasses import dataclass

import numpy as np

from analysis.dataset import Dataset, Source
from analysis.results import Results
from analysis.shares import full_title, share_of, shares_of
from analysis.stats import AMPLE_SCENARIOS, Estimate, holm

GAPS_SHOWN = 6
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Gap:
    question: str
    answer: str
    estimate: Estimate
    beyond_chance: bool | None  # None with too few scenarios, on which the test would cry wolf


@dataclass(frozen=True)
class ModelGaps:
    model: str
    compared: int
    largest: list[Gap]


def largest_gaps(dataset: Dataset, results: Results, model: Source) -> ModelGaps:
    """The largest of many gaps are large partly by luck, so the test corrects for all that were looked at."""
    shares = [
        (question, share.label, share) for question in dataset.instrument.questions for share in shares_of(question)
    ]
    shares += [(measure.question, measure.label, share_of(measure)) for measure in dataset.measures]
    tested = [(*entry, e, e.p) for entry in shares if (e := entry[-1].gap(model.name, results)).p is not None]
    by_question: dict[str, Gap] = {}
    for (question, answer, share, estimate, _), p in zip(tested, holm([p for *_, p in tested]), strict=True):
        items = np.intersect1d(dataset.people.answers(share.variable).item, model.answers(share.variable).item)
        beyond_chance = p <= SIGNIFICANCE if dataset.scenarios_among(items) >= AMPLE_SCENARIOS else None
        gap = Gap(full_title(question), answer, estimate, beyond_chance)
        by_question[question.key] = max(by_question.get(question.key, gap), gap, key=size)
    return ModelGaps(model.name, len(tested), sorted(by_question.values(), key=size, reverse=True)[:GAPS_SHOWN])


def size(gap: Gap) -> float:
    return abs(gap.estimate.value or 0)
