"""Who is on a chart, and how much each of them answered."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from analysis.charts import colour
from analysis.dataset import Dataset, Source
from analysis.stats import MIN_SCENARIOS


@dataclass(frozen=True)
class Entry:
    name: str
    colour: str
    items: frozenset[int]
    is_thin: bool  # too few scenarios for intervals, where another source has enough


@dataclass(frozen=True)
class Legend:
    entries: list[Entry]

    @property
    def items_differ(self) -> bool:
        return len({entry.items for entry in self.entries if entry.items}) > 1


def shown_name(source: Source, dataset: Dataset, *, simulated: bool) -> str:
    if source is not dataset.people:
        return source.name
    return "Simulated raters" if simulated else "People"


def legend_for(dataset: Dataset, variables: Collection[str], *, simulated: bool) -> Legend:
    """Counted on these variables alone, since a source may have answered one question and not another."""
    items = [np.unique(np.concatenate([source.answers(key).item for key in variables])) for source in dataset.sources]
    scenarios = [dataset.scenarios_among(answered) for answered in items]
    return Legend(
        [
            Entry(
                shown_name(source, dataset, simulated=simulated),
                colour(position),
                frozenset(items[position].tolist()),
                is_thin=scenarios[position] < MIN_SCENARIOS <= max(scenarios),
            )
            for position, source in enumerate(dataset.sources)
        ]
    )
