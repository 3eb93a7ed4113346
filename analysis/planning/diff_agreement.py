"""Whether two runs say yes on the same items as people, which their base rates cannot show."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from analysis.data.dataset import Dataset, Source
from analysis.data.quantities import Quantities, scores_of
from analysis.stats import MIN_SCENARIOS, Estimate
from analysis.stats.arrays import Floats, Tables, ratio

UNDEFINED = "It needs an item that people and both runs answered, and answers that vary."


@dataclass(frozen=True)
class AgreementChange:
    """Cohen's κ between one of a run's samples and one rater's answer: 0 for any run that ignores the item."""

    variable: str
    before: Estimate
    after: Estimate
    change: Estimate

    def fell_by_over(self, margin: float) -> bool:
        """Whether the whole interval of the change lies below −margin."""
        # Two runs may differ by the same in every resample, which leaves no interval and no doubt.
        most = self.change.value if self.change.high is None else self.change.high
        return most is not None and most < -margin and self.change.scenarios >= MIN_SCENARIOS


def agreements(dataset: Dataset, old: Source, new: Source, measures: Collection[str]) -> list[AgreementChange]:
    """The change for each of the measures' variables, on the items that people and both runs answered."""
    found = []
    for quantity in Quantities(dataset).measures:
        if quantity.key in measures:
            scores = [scores_of(source, [quantity]) for source in (dataset.people, old, new)]
            draws = dataset.resampler.draw(kappa_terms, kappas, *scores)
            [before] = draws["before"].estimates(UNDEFINED, bounds=(-1, 1))
            [after] = draws["after"].estimates(UNDEFINED, bounds=(-1, 1))
            [change] = draws["change"].estimates(UNDEFINED, bounds=(-2, 2))
            found.append(AgreementChange(quantity.key, before, after, change))
    return found


def kappa_terms(*sides: Tables) -> Tables:
    """Whether the item counts, each side's share of yeses, and the chance that people and each run both say yes."""
    counted = np.all([answers > 0 for answers, _ in sides], axis=0).astype(np.float64)
    people, old, new = (counted * yeses / np.maximum(answers, 1) for answers, yeses in sides)
    return [counted, people, old, new, people * old, people * new]


def kappas(
    items: Floats, people: Floats, old: Floats, new: Floats, with_old: Floats, with_new: Floats
) -> dict[str, Floats]:
    def kappa(run: Floats, both: Floats) -> Floats:
        return ratio(2 * (both * items - people * run), people * (items - run) + run * (items - people))

    before, after = kappa(old, with_old), kappa(new, with_new)
    return {"before": before, "after": after, "change": after - before}
