"""The figures of questions whose options are each item's own. No option is counted across items."""

from copy import copy
from dataclasses import replace

import numpy as np

from analysis.analyses.likeness import LIKENESS, SummedTerms, scope_figures
from analysis.analyses.variables import addressed
from analysis.data.dataset import MISSING, Dataset, Source
from analysis.results.table import Address, Results
from analysis.stats.agreement.own_options import own_option_figures
from analysis.stats.wilson import wilson_share

MOST_ITEMS_LISTED = 500  # past this many, the baseline export is the place for each item's shares


def own_option_results(dataset: Dataset) -> Results:
    results = Results()
    for question in dataset.own_option_questions:
        results |= question_results(dataset, question.key, dataset.people, dataset.compared)
        for cohort in dataset.cohorts:
            results |= question_results(dataset, question.key, cohort, [])
        if len(dataset.item_keys) <= MOST_ITEMS_LISTED:
            for source in dataset.sources:
                results |= item_shares(dataset, source, question.key)
    return results | distances_in_groups(dataset)


def question_results(dataset: Dataset, key: str, people: Source, compared: list[Source]) -> Results:
    figures = own_option_figures(
        people.answers(key),
        {source.name: source.answers(key) for source in compared},
        scenario_of_item=dataset.scenario_of_item,
        option_counts=np.array([len(own.options) for own in dataset.own_variables[key]], dtype=np.intp),
    )
    return addressed(figures, dataset.covered[key], people, compared)


def item_shares(dataset: Dataset, source: Source, key: str) -> Results:
    answers, results = source.answers(key), Results()
    counts = np.zeros((len(dataset.item_keys), dataset.option_count(dataset.covered[key])), dtype=np.intp)
    np.add.at(counts, (answers.item, answers.option), 1)
    for item, variable, row in zip(dataset.item_keys, dataset.own_variables[key], counts.tolist(), strict=True):
        if any(row):
            for value, count in zip(variable.values, row, strict=False):
                results[Address("share", key, value, source.name, f"item={item}")] = wilson_share(count, sum(row))
    return results


def distances_in_groups(dataset: Dataset) -> Results:
    """Each source's distance from each group of a split, which stands in for the shares that other questions have."""
    results, people = Results(), dataset.people
    keys = list(dataset.own_variables)
    if not keys:
        return results
    for split in dataset.splits:
        for group in split.groups:
            inside = dataset.members_of(split, group)[people.item if split.of == "items" else people.rater]
            narrowed = copy(dataset)
            narrowed.people = replace(
                people, options={key: np.where(inside, people.options[key], MISSING) for key in keys}
            )
            for source in dataset.compared:
                scopes = {key: SummedTerms.of(narrowed, source, LIKENESS, [dataset.covered[key]]) for key in keys}
                for address, estimate in scope_figures(narrowed, source, LIKENESS, scopes).items():
                    results[address._replace(metric=address.metric.removeprefix("mean_"), group=group.name)] = estimate
    return results
