"""Answers as they come in, and the count tables made from them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.stats.arrays import Indices, Integers, Mask
from analysis.stats.tables import Table, count_table


@dataclass(frozen=True)
class Answers:
    """One source's answers to one variable, as parallel arrays. Missing answers are left out.

    `item` indexes `scenario_of_item` and `option` the declared options. Only people have a `rater`,
    which is any integer; one person answers an item at most once.
    """

    item: Integers
    option: Integers
    rater: Integers | None = None


@dataclass(frozen=True)
class Tally:
    """Items × options counts of every source, over the items that have an answer.

    Items are renumbered in the order of their scenarios, so a run of scenarios is a run of rows.
    Scenarios and raters are renumbered from 0 with no gaps.
    """

    people: Table
    models: Mapping[str, Table]
    scenario_of_item: Indices
    human_answers: Answers
    cohort_answers: Mapping[str, Answers]  # of the sources in `models` that are people too

    @property
    def option_count(self) -> int:
        return int(self.people.shape[1])

    @property
    def scenario_count(self) -> int:
        return int(self.scenario_of_item.max(initial=-1)) + 1

    def only(self, options: Mask) -> "Tally":
        """The same items, as if the other options were not there and those who chose one had not answered."""
        position = np.cumsum(options) - 1

        def narrowed(answers: Answers) -> Answers:
            kept = options[answers.option]
            rater = None if answers.rater is None else answers.rater[kept]
            return Answers(answers.item[kept], position[answers.option[kept]], rater)

        return Tally(
            people=self.people[:, options],
            models={label: counts[:, options] for label, counts in self.models.items()},
            scenario_of_item=self.scenario_of_item,
            human_answers=narrowed(self.human_answers),
            cohort_answers={label: narrowed(answers) for label, answers in self.cohort_answers.items()},
        )

    def scenarios_among(self, items: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.scenario_of_item[items])))


def tally_answers(
    people: Answers, models: Mapping[str, Answers], *, scenario_of_item: Integers, option_count: int
) -> Tally:
    """Count the answers. Raises ValueError on arrays of unequal length or an index out of range."""
    is_answered = np.zeros(len(scenario_of_item), dtype=bool)
    for answers in (people, *models.values()):
        _check_answers(answers, len(scenario_of_item), option_count)
        is_answered[_indices(answers.item)] = True
    answered = np.flatnonzero(is_answered)
    answered = answered[np.argsort(scenario_of_item[answered], kind="stable")]
    row_of_item = np.zeros(len(scenario_of_item), dtype=np.intp)
    row_of_item[answered] = np.arange(len(answered))

    def count(answers: Answers) -> Table:
        rows, shape = row_of_item[_indices(answers.item)], (len(answered), option_count)
        return count_table(rows, _indices(answers.option), shape, held_at_once=1 + len(models))

    def renumbered(answers: Answers) -> Answers:
        rater = None if answers.rater is None else _without_gaps(answers.rater)
        return Answers(row_of_item[_indices(answers.item)], _indices(answers.option), rater)

    return Tally(
        people=count(people),
        models={label: count(answers) for label, answers in models.items()},
        scenario_of_item=_without_gaps(scenario_of_item[answered]),
        human_answers=renumbered(people),
        cohort_answers={label: renumbered(answers) for label, answers in models.items() if answers.rater is not None},
    )


def _check_answers(answers: Answers, item_count: int, option_count: int) -> None:
    for other in (answers.option, answers.rater):
        if other is not None and len(other) != len(answers.item):
            raise ValueError("item, option and rater must have the same length")
    for name, column, limit in (("item", answers.item, item_count), ("option", answers.option, option_count)):
        if len(column) and (column.dtype.kind not in "iu" or column.min() < 0 or column.max() >= limit):
            raise ValueError(f"every {name} must be an integer from 0 to {limit - 1}")


def _indices(column: Integers) -> Indices:
    # An empty list becomes a float array, and a narrow integer type would overflow in cell numbers.
    return column.astype(np.intp, copy=False)


def _without_gaps(labels: Integers) -> Indices:
    return np.unique(labels, return_inverse=True)[1]
