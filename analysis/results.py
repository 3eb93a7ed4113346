"""Every figure of a comparison, and the results table."""

from dataclasses import replace
from typing import NamedTuple

from analysis import stats
from analysis.dataset import Dataset
from annotation.files.csv_out import Rows

COLUMNS = ("metric", "question", "option", "source", "group", "estimate", "low", "high", "n", "p", "note")


class Address(NamedTuple):
    metric: str
    question: str
    option: str
    source: str


Results = dict[Address, stats.Estimate]


def compute_results(dataset: Dataset, alt_test_epsilon: float | None = None) -> Results:
    results: Results = {}
    for variable in dataset.variables:
        figures = stats.question_figures(
            dataset.people.answers(variable.key),
            {model.name: model.answers(variable.key) for model in dataset.models},
            scenario_of_item=dataset.scenario_of_item,
            option_count=len(variable.options),
            scale_values=variable.scale_values,
            alt_test_epsilon=alt_test_epsilon,
        )
        for figure in figures:
            option = "" if figure.option is None else variable.values[figure.option]
            results[Address(figure.metric, variable.key, option, figure.source)] = figure.estimate
    return results


def adjusted_over_options(results: Results) -> Results:
    """The figures that have a p-value, with Holm's correction among the options of their question."""
    families: dict[Address, dict[Address, float]] = {}
    for address, estimate in results.items():
        if estimate.p is not None:
            families.setdefault(address._replace(option=""), {})[address] = estimate.p
    return {
        address: replace(results[address], p=p)
        for family in families.values()
        for address, p in zip(family, stats.holm(list(family.values())), strict=True)
    }


def result_rows(results: Results) -> Rows:
    yield COLUMNS
    for address, estimate in (results | adjusted_over_options(results)).items():
        p_note = "" if estimate.p is None else "p has Holm's correction over this question's options."
        note = f"{estimate.note} {p_note}".strip()
        yield (*address, "", estimate.value, estimate.low, estimate.high, estimate.n, estimate.p, note)
