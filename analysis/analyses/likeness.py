"""Distance, spread gap and matched agreement, averaged over each question's variables and over all of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.data.dataset import MISSING, Dataset, Source
from analysis.data.quantities import as_scores
from analysis.results.table import Address, Results
from analysis.stats.arrays import Floats, Tables, chunks, ratio
from analysis.stats.comparison.consensus import consensus_terms
from analysis.stats.comparison.likeness import likeness_terms
from analysis.stats.intervals.jackknife import Formula
from analysis.stats.intervals.resampler import RatingChanges, Scores
from analysis.stats.statistic import change_in_terms
from analysis.stats.tables import Table, count_table, dense_rows
from annotation.questions.variables import Variable

OVERALL = ""  # in place of a question's key
TERMS = 3  # of each summary


@dataclass(frozen=True)
class Summary:
    terms: Callable[[Floats, Floats], Floats]  # of one variable's two count tables: whether the item counts, and more
    formula: Formula
    bounds: dict[str, tuple[float, float]]
    why_undefined: str

    def terms_by_scope(self, in_scope: Floats, people: Tables, other: Tables) -> Tables:
        """For `Resampler.draw` on `option_counts`. `in_scope` is variables × scopes."""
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
    families = {
        family: [variable for question in turns for variable in question.variables]
        for family, turns in dataset.families.items()
    }
    results = Results()
    for source in dataset.compared:
        for summary in summaries:
            overall, by_family = Terms.of(dataset, source, summary, []), Results()
            for batch in chunks(len(families), 2 * TERMS * max(len(dataset.people.item), len(source.item))):
                scopes = {key: Terms.of(dataset, source, summary, families[key]) for key in list(families)[batch]}
                by_family |= scope_figures(dataset, source, summary, scopes)
                overall = sum(scopes.values(), start=overall)
            results |= scope_figures(dataset, source, summary, {OVERALL: overall}) | by_family
    return results


@dataclass(frozen=True)
class Terms:
    """A summary's terms, summed over some variables. The lists have an entry for each side that is people."""

    by_item: Floats
    answers: list[Floats]  # in each rating
    changes: list[Floats]  # what the terms of each rating's item gain when it is left out

    @classmethod
    def of(cls, dataset: Dataset, source: Source, summary: Summary, variables: Iterable[Variable]) -> "Terms":
        """One variable at a time, so that no table of options outlives its turn."""
        item_count, people = len(dataset.item_keys), people_among(dataset, source)
        by_item = np.zeros((item_count, TERMS), order="F")
        answers = [np.zeros(len(side.item)) for side in people]
        changes = [np.zeros((len(side.item), TERMS), order="F") for side in people]
        for variable in variables:
            tables = [counts_of(side, variable, item_count) for side in (dataset.people, source)]
            for items in chunks(item_count, len(variable.options)):
                by_item[items] += summary.terms(*(dense_rows(table, items) for table in tables))
            for number, side in enumerate(people):
                options = side.options[variable.key]
                given = np.flatnonzero(options != MISSING)
                answers[number][given] += 1
                for rows in (given[part] for part in chunks(len(given), len(variable.options))):
                    changes[number][rows] += change_in_terms(
                        summary.terms, tables, number, side.item[rows], options[rows]
                    )
        return cls(by_item, answers, changes)

    def __add__(self, other: "Terms") -> "Terms":
        answers, changes = map(np.add, self.answers, other.answers), map(np.add, self.changes, other.changes)
        return Terms(self.by_item + other.by_item, list(answers), list(changes))


def people_among(dataset: Dataset, source: Source) -> list[Source]:
    return [dataset.people, source] if source.is_people else [dataset.people]


def counts_of(source: Source, variable: Variable, item_count: int) -> Table:
    given = source.options[variable.key] != MISSING
    return count_table(source.item[given], source.options[variable.key][given], (item_count, len(variable.options)))


def option_counts(dataset: Dataset, source: Source) -> Scores:
    """A dense table of counts for each variable, all at once, which suits only a small study."""
    tables = [source.options[key][:, None] == np.arange(len(one.options)) for key, one in dataset.asked.items()]
    return as_scores(source, tables)


def scope_figures(dataset: Dataset, source: Source, summary: Summary, scopes: dict[str, Terms]) -> Results:
    def by_term(tables: Iterable[Floats]) -> list[Floats]:
        """From a table of terms for each scope, to a table of scopes for each term."""
        return list(np.stack([table.T for table in tables], axis=2))

    def rating_changes(number: int, side: Source) -> RatingChanges:
        answers = np.column_stack([terms.answers[number] for terms in scopes.values()])
        return RatingChanges(
            side.rater,
            side.item,
            answers,
            lambda ratings: by_term(terms.changes[number][ratings] for terms in scopes.values()),
        )

    people = [rating_changes(number, side) for number, side in enumerate(people_among(dataset, source))]
    items, by_item = np.arange(len(dataset.item_keys)), by_term(terms.by_item for terms in scopes.values())
    results = Results()
    for metric, draws in dataset.resampler.draw_from_terms(items, by_item, people, summary.formula).items():
        bounds = summary.bounds[metric]
        estimates = draws.estimates(summary.why_undefined, bounds=bounds, is_tested=bounds[0] < 0)
        results |= zip((Address(metric, scope, "", source.name) for scope in scopes), estimates, strict=True)
    return results
