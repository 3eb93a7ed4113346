"""Each model against the references: on each variable, and over all of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.analyses.likeness import OVERALL
from analysis.data.dataset import Dataset, Source
from analysis.judges.scope import Task, tasks_of
from analysis.results.table import Address, Results
from analysis.stats import Estimate
from analysis.stats.arrays import Floats, ratio
from analysis.stats.comparison.accuracy import NO_ITEMS, OF_ANY_OPTIONS, accuracy_figures
from analysis.stats.intervals.extremes import bounded_if_extreme
from annotation.questions.variables import Variable

CELL_MARK = ">"  # between the reference and the answer, in the `option` of a confusion count
TIES = "A count of items on which no answer is people’s commonest. They have no reference, and are left out."
ADJUDICATED = "A count of items whose reference was set by a reviewer."


def accuracy_results(dataset: Dataset) -> Results:
    tasks = list(tasks_of(dataset))
    results: Results = {}
    for task in tasks:
        results |= reference_counts(task)
        for model in dataset.models:
            if model.has_answered(task.key):
                results |= task_results(task, model)
    for model in dataset.models if tasks else ():
        results |= overall_results(dataset, tasks, model)
    return results


def reference_counts(task: Task) -> Results:
    references, people = task.references, task.dataset.people.name
    n = int(np.count_nonzero(references.is_set | references.is_tied))
    ties, adjudicated = int(references.is_tied.sum()), int(references.is_adjudicated.sum())
    return {
        Address("reference_ties", task.key, "", people): Estimate(ties, n=n, note=TIES),
        Address("reference_adjudicated", task.key, "", people): Estimate(adjudicated, n=n, note=ADJUDICATED),
    }


def task_results(task: Task, model: Source) -> Results:
    variable, resampler = task.variable, task.dataset.resampler
    values = None if variable.has_own_options else places_on_scale(variable)
    results = Results()
    for figure in accuracy_figures(task.marked(model), resampler, option_count=task.option_count, values=values):
        if figure.metric in OF_ANY_OPTIONS or not variable.has_own_options:
            option = CELL_MARK.join(variable.values[position] for position in figure.options)
            results[Address(figure.metric, task.key, option, model.name)] = figure.estimate
    return results


def places_on_scale(variable: Variable) -> Floats | None:
    """Each option's value, with NaN for one that is off the scale. None if the options have no order."""
    if variable.scale_values is None:
        return None
    places = dict(zip((point.value for point in variable.points), variable.scale_values, strict=True))
    return np.array([places.get(value, np.nan) for value in variable.values], dtype=np.float64)


def overall_results(dataset: Dataset, tasks: Sequence[Task], model: Source) -> Results:
    """The means over items and variables, in which questions weigh equally. `n` counts items."""
    item_count = len(dataset.item_keys)
    weights, right, majority = np.zeros((3, item_count, 1))
    for task in tasks:
        marked = task.marked(model)
        weights[marked.items] += task.weight
        right[:, 0] += task.weight * marked.by_item(marked.is_right, item_count)
        majority[:, 0] += task.weight * marked.by_item(marked.reference == marked.commonest, item_count)
    results = Results()
    by_metric = dataset.resampler.draw_from_terms(np.arange(item_count), [weights, right, majority], [], means)
    for metric, draws in by_metric.items():
        is_gain = metric == "mean_accuracy_gain"
        [estimate] = draws.estimates(NO_ITEMS, bounds=(-1, 1) if is_gain else (0, 1))
        estimate = replace(estimate, n=int(np.count_nonzero(weights)))
        results[Address(metric, OVERALL, "", model.name)] = estimate if is_gain else bounded_if_extreme(estimate)
    return results


def means(weights: Floats, right: Floats, majority: Floats) -> dict[str, Floats]:
    return {
        "mean_accuracy": ratio(right, weights),
        "mean_majority_accuracy": ratio(majority, weights),
        "mean_accuracy_gain": ratio(right - majority, weights),
    }
