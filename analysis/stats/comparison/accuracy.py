"""A model against reference labels: accuracy, kappa, precision and recall by option, and the confusion matrix.

The references are taken as given, so the intervals resample scenarios and not raters.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analysis.stats.arrays import Floats, Indices, Integers, Mask, distinct, ratio, row_dots, row_sums, side_by_side
from analysis.stats.comparison.references import Marked
from analysis.stats.intervals.draws import Draws, draw_figures
from analysis.stats.intervals.extremes import bounded_if_extreme
from analysis.stats.intervals.from_scores import Resampler
from analysis.stats.results import Estimate

MOST_CELLS = 400  # of a confusion matrix. A larger one keeps its fullest cells.
NO_ITEMS = "The model answered no item that has a reference."
NO_VARIATION = "The references and the model’s answers are all the same option."
BOUNDS = {"accuracy_gain": (-1, 1), "cohen_kappa": (-1, 1), "weighted_kappa": (-1, 1), "confusion": (0, np.inf)}
WHY_UNDEFINED = {
    "cohen_kappa": NO_VARIATION,
    "weighted_kappa": "It needs answers on the scale that are not all the same.",
    "option_precision": "The model never gave this answer on an item that has a reference.",
    "option_recall": "No item that the model answered has this reference.",
}
OF_ANY_OPTIONS = ("accuracy", "majority_accuracy", "accuracy_gain")  # which hold though each item has its own


class AccuracyFigure(NamedTuple):
    metric: str
    options: tuple[int, ...]  # none, one, or for a cell of the confusion matrix the reference and the answer
    estimate: Estimate


def accuracy_figures(
    marked: Marked, resampler: Resampler, *, option_count: int, values: Floats | None = None
) -> Iterator[AccuracyFigure]:
    """One model's figures on one variable. `values` has each option's place on a scale, or NaN if it has none."""
    if not len(marked.item):
        for metric in OF_ANY_OPTIONS:
            yield AccuracyFigure(metric, (), Estimate(None, note=NO_ITEMS))
        return
    matrix = Confusion(marked, resampler.scenario_of_item, option_count, values)
    totals = resampler.totals_of_rows(marked.item, matrix.terms())
    scenarios = len(distinct(resampler.scenario_of_item[marked.item]))
    for metric, draws in draw_figures(matrix.figures, totals, [], n=len(marked.items), scenarios=scenarios).items():
        estimates = matrix.estimates(metric, draws)
        for options, estimate in zip(matrix.options_of(metric), estimates, strict=True):
            yield AccuracyFigure(metric, options, estimate)


@dataclass(frozen=True)
class Confusion:
    """The counts of answers by reference, and the figures that they give."""

    marked: Marked
    scenario_of_item: Integers
    option_count: int
    values: Floats | None

    @cached_property
    def cells(self) -> Indices:
        """The cells that are reported, each as reference × the number of options + answer."""
        if self.option_count**2 <= MOST_CELLS:
            return np.arange(self.option_count**2)
        cells, place = np.unique(self._cell_of_answer, return_inverse=True)
        fullest = np.argsort(-np.bincount(place, self.marked.weight).round(9), kind="stable")[:MOST_CELLS]
        return cells[np.sort(fullest)]

    def terms(self) -> list[csr_array]:
        """The tables whose sums `figures` takes, each with a row for each answer."""
        marked, width = self.marked, self.option_count
        is_reported = np.isin(self._cell_of_answer, self.cells)
        cell = np.searchsorted(self.cells, self._cell_of_answer) * is_reported
        return [
            one_a_row(marked.reference, marked.weight, width),
            one_a_row(marked.answer, marked.weight, width),
            one_a_row(marked.answer, marked.weight * marked.is_right, width),
            one_a_row(cell, marked.weight * is_reported, len(self.cells)),
            csr_array(self._moments()),
        ]

    def figures(
        self, references: Floats, answers: Floats, hits: Floats, cells: Floats, moments: Floats
    ) -> dict[str, Floats]:
        items = row_sums(references)
        accuracy = ratio(row_sums(hits), items)
        # The answer to beat is chosen once. Chosen in each resample, it would always be on its luckiest side.
        majority = ratio(references[:, self.marked.commonest], items)
        chance = ratio(row_dots(references, answers), items * items)
        recall = ratio(hits, references)
        overall = {
            "accuracy": accuracy,
            "majority_accuracy": majority,
            "accuracy_gain": accuracy - majority,
            "balanced_accuracy": ratio(np.nansum(recall, axis=1), (references > 0).sum(axis=1, dtype=recall.dtype)),
            "cohen_kappa": ratio(accuracy - chance, np.where(chance > 1 - 1e-7, 0, 1 - chance)),
        }
        if self.values is not None:
            overall["weighted_kappa"] = quadratic_kappa(*moments.T)
        return {metric: figure[:, None] for metric, figure in overall.items()} | {
            "option_precision": ratio(hits, answers),
            "option_recall": recall,
            "confusion": ratio(cells, items[:, None]) * len(self.marked.items),
        }

    def options_of(self, metric: str) -> Sequence[tuple[int, ...]]:
        """What each of a metric's figures is about."""
        if metric == "confusion":
            return [divmod(cell, self.option_count) for cell in self.cells.tolist()]
        return [(option,) for option in range(self.option_count)] if metric.startswith("option_") else [()]

    def estimates(self, metric: str, draws: Draws) -> list[Estimate]:
        """A metric's estimates, each with the count of items and of scenarios that it rests on."""
        marked = self.marked
        if metric.startswith("option_"):
            option = marked.reference if metric == "option_recall" else marked.answer
            n = self._distinct_by_option(option, marked.item).astype(np.float64)
            draws = replace(draws, n=n, scenarios=self._distinct_by_option(option, self._scenario_of_answer))
        elif metric == "weighted_kappa":
            items = distinct(marked.item[self._is_on_scale])
            scenarios = len(distinct(self.scenario_of_item[items]))
            draws = replace(draws, n=np.array([float(len(items))]), scenarios=np.array([scenarios]))
        estimates = draws.estimates(WHY_UNDEFINED.get(metric, NO_ITEMS), bounds=BOUNDS.get(metric, (0, 1)))
        if metric == "confusion":
            return [bounded_if_extreme(estimate, top=len(marked.items)) for estimate in estimates]
        if metric == "balanced_accuracy":
            by_reference = self._distinct_by_option(marked.reference, self._scenario_of_answer)
            return [bounded_if_extreme(estimates[0], trials=int(by_reference[by_reference > 0].min()))]
        return estimates if metric in BOUNDS else list(map(bounded_if_extreme, estimates))

    @cached_property
    def _cell_of_answer(self) -> Indices:
        return self.marked.reference * self.option_count + self.marked.answer

    @cached_property
    def _scenario_of_answer(self) -> Integers:
        return self.scenario_of_item[self.marked.item]

    @cached_property
    def _is_on_scale(self) -> Mask:
        """Whether both the answer and its reference are."""
        if self.values is None:
            return np.zeros(len(self.marked.item), dtype=bool)
        is_point = ~np.isnan(self.values)
        return is_point[self.marked.reference] & is_point[self.marked.answer]

    def _moments(self) -> Floats:
        """The terms of `quadratic_kappa`."""
        marked = self.marked
        if self.values is None or not self._is_on_scale.any():
            return np.zeros((len(marked.item), 5))
        # From a middle reference, as the squares of large values would swamp their differences.
        origin = np.quantile(self.values[marked.reference[self._is_on_scale]], 0.5, method="lower")
        x, y = self.values[marked.reference] - origin, self.values[marked.answer] - origin
        moments = side_by_side(np.ones(len(x)), x, y, x * x + y * y, (x - y) ** 2, only=self._is_on_scale)
        return moments * marked.weight[:, None]

    def _distinct_by_option(self, option: Indices, unit: Integers) -> Indices:
        pairs = np.unique(unit * self.option_count + option)
        return np.bincount(pairs % self.option_count, minlength=self.option_count)


def quadratic_kappa(n: Floats, x: Floats, y: Floats, squares: Floats, squared_gaps: Floats) -> Floats:
    """1 − the squared gaps between references x and answers y / what they would be if paired at random."""
    at_random = squares - 2 * ratio(x * y, n)
    return 1 - ratio(squared_gaps, np.where(at_random > 1e-6 * squares, at_random, 0))


def one_a_row(column: Indices, entry: Floats, width: int) -> csr_array:
    return csr_array((entry, column, np.arange(len(column) + 1)), shape=(len(column), width))
