"""The unit of the paper's analyses: an item, or a scenario with its twins pooled."""

from dataclasses import replace

import numpy as np

from analysis.data.dataset import Codes, Dataset
from analysis.stats.intervals.resampler import Scores


def unit_of_item(dataset: Dataset) -> Codes:
    """A scenario goes by its first item."""
    if dataset.questionnaire.scoring.unit == "item":
        return np.arange(len(dataset.scenario_of_item))
    return np.unique(dataset.scenario_of_item, return_index=True)[1][dataset.scenario_of_item]


def by_unit(dataset: Dataset, scores: Scores) -> Scores:
    return replace(scores, item=unit_of_item(dataset)[scores.item])
