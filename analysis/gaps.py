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
    shares = [(full_title(q), share.label, share) for q in dataset.instrument.questions for share in shares_of(q)]
    shares += [(full_title(measure.question), measure.label, share_of(measure)) for measure in dataset.measures]
    shares = [entry for entry in shares if entry[-1].gap(model.name, results).value is not None]
    estimates = [share.gap(model.name, results) for *_, share in shares]
    adjusted = holm([1 if estimate.p is None else estimate.p for estimate in estimates])
    gaps = []
    for (question, answer, share), estimate, p in zip(shares, estimates, adjusted, strict=True):
        is_testable = estimate.p is not None and shared_scenarios(dataset, model, share.variable) >= AMPLE_SCENARIOS
        gaps.append(Gap(question, answer, estimate, p <= SIGNIFICANCE if is_testable else None))
    gaps.sort(key=lambda gap: -abs(gap.estimate.value or 0))
    return ModelGaps(model.name, len(gaps), gaps[:GAPS_SHOWN])


def shared_scenarios(dataset: Dataset, model: Source, key: str) -> int:
    items = np.intersect1d(dataset.people.answers(key).item, model.answers(key).item)
    return len(np.unique(dataset.scenario_of_item[items]))
