"""The models' likeness on what all of them answered, which is the only ground on which they can be ranked."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from analysis.analyses.likeness import OVERALL, likeness_figures
from analysis.data.coverage import Coverage
from analysis.data.dataset import MISSING, Dataset
from analysis.results.table import Address, Results
from analysis.stats import MIN_SCENARIOS, Estimate

GROUP = "common_items"


@dataclass(frozen=True)
class CommonGround:
    models: list[str]
    item_count: int
    variable_count: int
    results: Results

    def figure(self, metric: str, model: str) -> Estimate:
        return self.results[Address(metric, OVERALL, "", model, GROUP)]


def common_ground(dataset: Dataset, coverage: dict[str, Coverage]) -> CommonGround | None:
    """None if the models answered the same. One with too few scenarios for an interval would shrink it for all."""
    shared = {model: coverage[model.name].rated & coverage[model.name].answered for model in dataset.models}
    models = [model for model in shared if dataset.scenarios_among(np.flatnonzero(shared[model])) >= MIN_SCENARIOS]
    items = np.array([shared[model] for model in models])
    variables = np.array([[model.has_answered(key) for key in dataset.asked] for model in models])
    if len(models) < 2 or ((items == items[0]).all() and (variables == variables[0]).all()):
        return None
    is_common = np.logical_and.reduce(items)
    keys = {key for key in dataset.asked if all(model.has_answered(key) for model in models)}
    counts = is_common[dataset.people.item]
    options = {key: np.where(counts & (key in keys), codes, MISSING) for key, codes in dataset.people.options.items()}
    narrowed = copy(dataset)
    narrowed.people, narrowed.models, narrowed.cohorts = replace(dataset.people, options=options), models, []
    results = {
        address._replace(group=GROUP): replace(estimate, p=None)
        for address, estimate in likeness_figures(narrowed).items()
        if address.question == OVERALL
    }
    return CommonGround([model.name for model in models], int(is_common.sum()), len(keys), results)
