"""The unit of the paper's analyses: an item, or a scenario with its twins pooled."""

from dataclasses import replace

import numpy as np

from analysis.data.dataset import Codes, Dataset
from analysis.stats.intervals.from_scores import Scores


def unit_of_item(dataset: Dataset) -> Codes:
    """Each item's unit. A scenario goes by the number of its first item."""
    if dataset.questionnaire.scoring.unit == "item":
        return np.arange(len(dataset.scenario_of_item))
    first_item = np.unique(dataset.scenario_of_item, return_index=True)[1]
    return first_item[dataset.scenario_of_item]


def by_unit(dataset: Dataset, scores: Scores) -> Scores:
    return replace(scores, item=unit_of_item(dataset)[scores.item])
