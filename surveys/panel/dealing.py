"""Deals a panel's open places to its raters. It needs no database."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from random import Random

from annotation.spec.conditions import Condition

Holding = tuple[int, int]  # a rater and an item


class Deal:
    """Gives each item as many raters as it lacks, so that the raters' totals are as even as they can be.

    `scenarios` has every item's scenario, or else something of its own. A rater gets one item of a scenario at most,
    and none of one that they have `met`. `loads` is how many items each rater has already.
    """

    def __init__(
        self, scenarios: Mapping[int, Hashable], loads: Mapping[int, int], met: Iterable[Holding], rng: Random
    ) -> None:
        self._scenarios, self._rng = scenarios, rng
        self._loads = dict(loads)
        self._barred: defaultdict[Hashable, set[int]] = defaultdict(set)
        self._dealt: dict[int, set[int]] = {rater: set() for rater in loads}
        for rater, item in met:
            self._barred[scenarios[item]].add(rater)

    def fill(self, lacking: Mapping[int, int], earlier: Sequence[Holding] = ()) -> set[Holding]:
        """Who gets which item. What was dealt `earlier` stays, unless it is no longer needed or makes them uneven."""
        lacking, kept = Counter(lacking), defaultdict(list)
        for rater, item in earlier:
            kept[item].append(rater)
        items = self._rng.sample(sorted(lacking), len(lacking))
        # One round at a time, so that twins that must share too few raters are equally short.
        for places_left in range(max(lacking.values(), default=0), 0, -1):
            for item in items:
                if lacking[item] >= places_left:
                    self._give_place(item, preferred=kept[item])
        while self._pass_on():
            pass
        return {(rater, item) for rater, items in self._dealt.items() for item in items}

    def _may_take(self, rater: int, item: int) -> bool:
        return rater not in self._barred[self._scenarios[item]]

    def _give_place(self, item: int, preferred: Sequence[int]) -> None:
        free = [rater for rater in self._loads if self._may_take(rater, item)]
        if free:
            # Ties fall at random, so that every pair of raters comes to share items.
            self._give(
                min(free, key=lambda rater: (rater not in preferred, self._loads[rater], self._rng.random())), item
            )

    def _give(self, rater: int, item: int) -> None:
        self._dealt[rater].add(item)
        self._barred[self._scenarios[item]].add(rater)
        self._loads[rater] += 1

    def _take_back(self, rater: int, item: int) -> None:
        self._dealt[rater].remove(item)
        self._barred[self._scenarios[item]].remove(rater)
        self._loads[rater] -= 1

    def _pass_on(self) -> bool:
        """Moves items from busier raters to idler ones. Says whether any moved."""
        has_moved = False
        for idler in sorted(self._loads, key=self._loads.__getitem__):
            for busier in sorted(self._loads, key=self._loads.__getitem__, reverse=True):
                surplus = (self._loads[busier] - self._loads[idler]) // 2
                if surplus > 0:
                    movable = sorted(item for item in self._dealt[busier] if self._may_take(idler, item))
                    for item in self._rng.sample(movable, min(surplus, len(movable))):
                        self._take_back(busier, item)
                        self._give(idler, item)
                        has_moved = True
        return has_moved


def into_conditions(
    raters: Collection[int],
    conditions: Mapping[int, Condition],
    in_use: Iterable[int],
    met: Iterable[Holding],
    earlier: Iterable[Holding],
    rng: Random,
) -> dict[Condition, list[int]]:
    """The raters of each condition, given each item's. With no `between`, all are in the empty one.

    Whoever has `met` an item stays in its condition. The others even out the numbers, and keep their own on a tie.
    """
    groups: dict[Condition, list[int]] = {conditions[item]: [] for item in in_use}
    fixed = {rater: conditions[item] for rater, item in met if rater in raters}
    for rater, condition in fixed.items():
        if condition in groups:
            groups[condition].append(rater)
    if not groups:
        return groups
    before = {rater: conditions.get(item) for rater, item in earlier}  # a replaced study has new items
    free = [rater for rater in raters if rater not in fixed]
    for rater in sorted(free, key=lambda rater: (rater not in before, rng.random())):
        smallest = min(groups, key=lambda one: (len(groups[one]), one != before.get(rater), rng.random()))
        groups[smallest].append(rater)
    return groups
