"""Shares, means and contrasts of every source, with their gaps from people: in the whole study and in each split."""

from collections.abc import Iterable, Sequence

import numpy as np

from analysis.data.dataset import Dataset, Split
from analysis.data.quantities import Quantities, Quantity, batches, scores_of
from analysis.results.table import Address, Results
from analysis.stats.arrays import Mask
from analysis.stats.intervals.draws import Draws
from analysis.stats.intervals.resampler import Scores

NO_ANSWERS = "There is no answer to count."
NOTHING_IN_COMMON = "No item has an answer that counts from both sources."
NO_REST = "Either the group or the rest has no answer to count."


def share_figures(dataset: Dataset, quantities: Sequence[Quantity] | None = None) -> Results:
    results: Results = {}
    for batch in batches(dataset, Quantities(dataset).all if quantities is None else quantities):
        people, others = all_scores(dataset, batch)
        for name, scores in {dataset.people.name: people, **others}.items():
            results |= levels(dataset, batch, scores, name)
        for name, scores in others.items():
            results |= gaps(dataset, batch, people, scores, name)
    return results


def further_share_figures(dataset: Dataset) -> Results:
    """Those of `share_figures` that each variable's own figures do not hold already."""
    quantities = Quantities(dataset).all
    results = share_figures(dataset, [quantity for quantity in quantities if quantity.metric != "share"])
    for batch in batches(dataset, [q for q in quantities if q.metric == "share"] if dataset.groups else []):
        people, others = all_scores(dataset, batch)
        for name in dataset.groups:
            results |= levels(dataset, batch, others[name], name) | gaps(dataset, batch, people, others[name], name)
    return results


def split_figures(dataset: Dataset) -> Results:
    """Gaps are given for the measures, or for everything in a study that has none."""
    quantities, results = Quantities(dataset), Results()
    for batch in batches(dataset, quantities.headline if dataset.splits else []):
        people, others = all_scores(dataset, batch)
        columns = [i for i, quantity in enumerate(batch) if quantity.measure or not quantities.measures]
        gapped, narrow = [batch[i] for i in columns], {name: scores.columns(columns) for name, scores in others.items()}
        for split in dataset.splits:
            inside = people_by_group(dataset, split, people)
            results |= against_the_rest(dataset, batch, people, inside)
            for group in split.groups:
                own = people.rows(inside[group.name]).columns(columns)
                members = dataset.members_of(split, group)
                for name, scores in others.items():
                    if split.of == "items":
                        results |= levels(dataset, batch, scores.rows(members[scores.item]), name, group.name)
                    if gapped:
                        results |= gaps(dataset, gapped, own, narrow[name], name, group.name)
    return results


def all_scores(dataset: Dataset, batch: Sequence[Quantity]) -> tuple[Scores, dict[str, Scores]]:
    """People's, and by name those of every other source and group of models."""
    others = {source.name: scores_of(source, batch) for source in dataset.compared}
    for name, members in dataset.groups.items():
        parts = [others[member.name] for member in members]
        tables = [np.vstack(alike) for alike in zip(*(part.tables for part in parts), strict=True)]
        others[name] = Scores(np.concatenate([part.item for part in parts]), tables).summed()
    return scores_of(dataset.people, batch), others


def people_by_group(dataset: Dataset, split: Split, people: Scores) -> dict[str, Mask]:
    index = people.item if split.of == "items" else dataset.people.rater
    return {group.name: dataset.members_of(split, group)[index] for group in split.groups}


def against_the_rest(dataset: Dataset, batch: Sequence[Quantity], people: Scores, inside: dict[str, Mask]) -> Results:
    """People's figures in each group, and their difference from those of the split's other groups together."""
    results, name = Results(), dataset.people.name
    in_any = np.any(list(inside.values()), axis=0)
    for group, rows in inside.items():
        own, rest = (dataset.quick_resampler.pooled(people.rows(kept)) for kept in (rows, in_any & ~rows))
        results |= zip(
            (q.address(name, group) for q in batch), own.estimates(NO_ANSWERS, bounds=batch[0].bounds), strict=True
        )
        results |= tested((q.versus_rest_address(name, group) for q in batch), own - rest, batch[0].span, NO_REST)
    return results


def levels(dataset: Dataset, batch: Sequence[Quantity], scores: Scores, source: str, group: str = "") -> Results:
    is_tested = batch[0].metric == "contrast"
    estimates = (
        dataset.resampler_for(group).pooled(scores).estimates(NO_ANSWERS, bounds=batch[0].bounds, is_tested=is_tested)
    )
    return {quantity.address(source, group): estimate for quantity, estimate in zip(batch, estimates, strict=True)}


def gaps(
    dataset: Dataset, batch: Sequence[Quantity], people: Scores, other: Scores, source: str, group: str = ""
) -> Results:
    addresses = (quantity.gap_address(source, group) for quantity in batch)
    return tested(addresses, dataset.resampler_for(group).gap(people, other), batch[0].span, NOTHING_IN_COMMON)


def tested(addresses: Iterable[Address], draws: Draws, span: float, why_undefined: str) -> Results:
    return dict(zip(addresses, draws.estimates(why_undefined, bounds=(-span, span), is_tested=True), strict=True))
