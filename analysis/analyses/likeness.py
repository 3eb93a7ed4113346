"""Distance, spread gap and matched agreement, averaged over each question's variables and over all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.dataset import Dataset, Source
from analysis.result_table import Address, Results
from analysis.stats.arrays import Floats, ratio
from analysis.stats.consensus import consensus_terms
from analysis.stats.likeness import likeness_terms
from analysis.stats.resampler import Formula, Scores, Tables

OVERALL = ""  # in place of a question's key


@dataclass(frozen=True)
class Summary:
    terms: Callable[[Floats, Floats], Floats]  # of one variable's two count tables: whether the item counts, and more
    formula: Formula
    bounds: dict[str, tuple[float, float]]
    why_undefined: str

    def terms_by_scope(self, in_scope: Floats, people: Tables, other: Tables) -> Tables:
        by_variable = [self.terms(*map(np.asfortranarray, pair)).T for pair in zip(people, other, strict=True)]
        return [table.T @ in_scope for table in np.stack(by_variable, axis=1)]


LIKENESS = Summary(
    likeness_terms,
    lambda n, distance, spread: {"mean_distance": ratio(distance, n), "mean_spread_gap": ratio(spread, n)},
    {"mean_distance": (-1, 2), "mean_spread_gap": (-1, 1)},
    "It needs an item with two or more answers from each source.",
)
CONSENSUS = Summary(
    consensus_terms,
    lambda n, model, person: {
        "mean_agreement": ratio(model, n),
        "mean_human_agreement": ratio(person, n),
        "mean_agreement_gap": ratio(model - person, n),
    },
    {"mean_agreement": (0, 1), "mean_human_agreement": (0, 1), "mean_agreement_gap": (-1, 1)},
    "It needs an item that the source and two or more people answered.",
)


def likeness_figures(dataset: Dataset, summaries: Sequence[Summary] = (LIKENESS, CONSENSUS)) -> Results:
    """Each item weighs the same on each variable, and `n` counts such pairs."""
    if not (dataset.asked and dataset.compared):
        return {}
    family_of = {v.key: question.family for question in dataset.instrument.questions for v in question.variables}
    scopes = [OVERALL, *dict.fromkeys(family_of[key] for key in dataset.asked)]
    in_scope = np.array(
        [[scope in (OVERALL, family_of[key]) for scope in scopes] for key in dataset.asked], dtype=float
    )
    people, results = option_counts(dataset, dataset.people), Results()
    for source in dataset.compared:
        counts = option_counts(dataset, source)
        for summary in summaries:
            terms = partial(summary.terms_by_scope, in_scope)
            for metric, draws in dataset.resampler.draw(terms, summary.formula, people, counts).items():
                bounds = summary.bounds[metric]
                estimates = draws.estimates(summary.why_undefined, bounds=bounds, is_tested=bounds[0] < 0)
                results |= zip((Address(metric, scope, "", source.name) for scope in scopes), estimates, strict=True)
    return results


def option_counts(dataset: Dataset, source: Source) -> Scores:
    """A table of counts for each variable."""
    items, row = np.unique(source.item, return_inverse=True)
    if source.is_people:
        items, row = source.item, np.arange(len(source.item))
    tables = []
    for key, variable in dataset.asked.items():
        width, given = len(variable.options), source.options[key] >= 0
        cells = np.bincount(row[given] * width + source.options[key][given], minlength=len(items) * width)
        tables.append(cells.reshape(len(items), width).astype(np.float64))
    return Scores(items, tables, source.rater if source.is_people else None)
