"""The items on which the other sources part most from people."""

from dataclasses import dataclass

import numpy as np

from analysis.analyses.likeness import option_counts
from analysis.dataset import Dataset, Source
from analysis.result_table import Address, Results
from analysis.stats import Estimate
from analysis.stats.arrays import Floats, ratio, row_dots, row_sums
from analysis.stats.counts import match_chance, shares
from analysis.stats.results import tidy
from annotation.instrument import Question, Variable

ITEMS_SHOWN = 6
NOTE = "The mean over variables. One item has few answers, so it gets no interval, and the top ones are partly luck."


@dataclass(frozen=True)
class PartedItem:
    key: str
    distance: float
    question: Question
    variable: Variable  # on which they part most
    counts: dict[str, list[int]]  # of each of its options, by source

    def results(self) -> Results:
        group = f"item={self.key}"
        return {Address("item_distance", "", "", "", group): Estimate(self.distance, n=1, note=NOTE)} | {
            Address("count", self.variable.key, value, source, group): Estimate(count, n=sum(counts))
            for source, counts in self.counts.items()
            for value, count in zip(self.variable.values, counts, strict=True)
        }


def parted_items(dataset: Dataset) -> list[PartedItem]:
    """By distance, averaged over variables and sources. Twins are shown once."""
    items = np.unique(dataset.people.item)
    if not (dataset.compared and dataset.asked and len(items)):
        return []
    people = option_counts(dataset, dataset.people).on(items)
    distances = np.array(
        [list(map(distance, people, option_counts(dataset, source).on(items))) for source in dataset.compared]
    )
    totals, counted = np.nansum(distances, axis=0), (~np.isnan(distances)).sum(axis=0, dtype=np.float64)
    by_item = np.nan_to_num(ratio(totals.sum(axis=0), counted.sum(axis=0))).round(9)
    ranked = np.argsort(-by_item, kind="stable")
    first_of_scenario = np.sort(np.unique(dataset.scenario_of_item[items[ranked]], return_index=True)[1])
    variables = [(q, variable) for q in dataset.instrument.questions for variable in q.variables if variable.options]
    parted = []
    for row in ranked[first_of_scenario[:ITEMS_SHOWN]]:
        if by_item[row] > 0:
            question, variable = variables[np.nanargmax(ratio(totals[:, row], counted[:, row]))]
            counts = {source.name: counts_of(source, variable, items[row]) for source in dataset.sources}
            answered = {name: own for name, own in counts.items() if any(own)}
            parted.append(PartedItem(dataset.item_keys[items[row]], tidy(by_item[row]), question, variable, answered))
    return parted


def distance(people: Floats, other: Floats) -> Floats:
    """NaN below two human answers. A single sample is taken as all that the source would say."""
    within_other = np.where(row_sums(other) == 1, 1, match_chance(other))
    return match_chance(people) + within_other - 2 * row_dots(shares(people), shares(other))


def counts_of(source: Source, variable: Variable, item: int) -> list[int]:
    answers = source.answers(variable.key)
    return [int(n) for n in np.bincount(answers.option[answers.item == item], minlength=len(variable.options))]
