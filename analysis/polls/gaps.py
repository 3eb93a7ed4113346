"""A poll's figures: each source's shares and means on each item, and its gaps from people on those items."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from analysis.data.dataset import Dataset, Source
from analysis.data.quantities import Quantity
from analysis.polls.poll import THESE_ITEMS, Poll
from analysis.results.table import Address, Results
from analysis.stats import Estimate
from analysis.stats.designs.poll_distance import SheetPairs, Sheets, distance_on_items, gaps_against_chance
from analysis.stats.designs.poll_gaps import gap_on_items, mean_on_item, share_on_item

DISTANCE, GAP_RATIO = "poll_distance", "poll_gap_ratio"


class PollGap(NamedTuple):
    """A gap that a poll tests: in one column, on one item or over all of them."""

    quantity: Quantity
    column: int
    items: list[int]
    group: str

    def address(self, source: str) -> Address:
        return self.quantity.gap_address(source, self.group)

    def estimate(self, people: Mapping[int, Sheets], sheets_of: Callable[[int], Sheets]) -> Estimate | None:
        """None if no item has an answer from both."""
        pairs = [(people[item].column(self.column), sheets_of(item).column(self.column)) for item in self.items]
        pairs = [pair for pair in pairs if all(map(len, pair))]
        if not pairs:
            return None
        return gap_on_items(pairs, is_share=self.quantity.metric != "mean", span=self.quantity.span)


def poll_figures(dataset: Dataset) -> Results:
    poll = Poll.of(dataset)
    if not poll:
        return {}
    results = Results()
    for source in dataset.sources:
        results |= item_figures(poll, source)
    for source in dataset.compared:
        results |= gap_figures(poll, source)
    return results


def gaps_of(poll: Poll) -> Iterator[PollGap]:
    """Over all the items first, where there are several. Own options are never pooled."""
    if len(poll.items) > 1:
        for column, quantity in enumerate(poll.shared):
            yield PollGap(quantity, column, poll.items, THESE_ITEMS)
    for item, quantities in poll.quantities_on.items():
        for column, quantity in quantities.items():
            yield PollGap(quantity, column, [item], poll.group(item))


def overall_address(metric: str, source: str) -> Address:
    return Address(metric, "", "", source, THESE_ITEMS)


def item_figures(poll: Poll, source: Source) -> Results:
    results = Results()
    for item, sheets in poll.sheets(source).items():
        for column, quantity in poll.quantities_on[item].items():
            answers = sheets.column(column)
            if len(answers):
                estimate = (
                    mean_on_item(answers, quantity.bounds) if quantity.metric == "mean" else share_on_item(answers)
                )
                results[quantity.address(source.name, poll.group(item))] = estimate
    return results


def gap_figures(poll: Poll, source: Source) -> Results:
    people, own = poll.sheets(poll.dataset.people), poll.sheets(source)
    pairs = primary_pairs(poll, own)
    keys = [quantity.key for quantity in poll.columns]
    variable_of_column = np.unique(keys, return_inverse=True)[1][poll.is_primary]
    results = {
        overall_address(GAP_RATIO, source.name): gaps_against_chance(pairs),
        overall_address(DISTANCE, source.name): distance_on_items(pairs, variable_of_column),
    }
    for gap in gaps_of(poll):
        estimate = gap.estimate(people, own.__getitem__)
        if estimate:
            results[gap.address(source.name)] = estimate
    return results


def primary_pairs(poll: Poll, own: Mapping[int, Sheets]) -> SheetPairs:
    people = poll.sheets(poll.dataset.people)
    return [(people[item].columns(poll.is_primary), own[item].columns(poll.is_primary)) for item in poll.items]
