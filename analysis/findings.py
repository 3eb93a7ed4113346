"""Which gaps the report may claim. Every gap that could lead it is one test in one family, under Holm's correction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from analysis.analyses.likeness import OVERALL
from analysis.dataset import Dataset
from analysis.quantities import Quantities, Quantity
from analysis.result_table import HEADLINE_PREFIX, Address, Results
from analysis.stats import AMPLE_SCENARIOS, Estimate, holm

SIGNIFICANCE = 0.05
SMALLEST_GAP = 0.05  # of a quantity's range. Below it a gap is not worth a sentence, and a rare option can fake one.
NEARLY_AS_LARGE = 0.75
LIKENESS_METRICS = ("mean_distance", "mean_spread_gap")


@dataclass(frozen=True)
class Gap:
    quantity: Quantity
    address: Address
    estimate: Estimate

    @property
    def value(self) -> float:
        return self.estimate.value or 0

    @property
    def size(self) -> float:
        return abs(self.value) / (self.quantity.span or 1)


class Findings:
    def __init__(self, dataset: Dataset, results: Results) -> None:
        self._results, self._featured = results, dataset.questionnaire.headline.measures
        self._quantities = Quantities(dataset).headline
        self._scopes = [OVERALL, *dataset.instrument.families()]
        names = [source.name for source in dataset.compared]
        addresses = [gap.address for name in (*names, *dataset.groups) for gap in self.gaps(name)]
        addresses += [a for name in names for metric in LIKENESS_METRICS for a in self._likeness(metric, name)]
        tests = {address: p for address in addresses if (p := raw_p(results[address])) is not None}
        self.corrected = dict(zip(tests, holm(list(tests.values())), strict=True))

    def is_clear(self, address: Address) -> bool:
        is_noise = address.metric == "mean_distance" and (self._results[address].value or 0) < 0  # the truth never is
        return self.corrected.get(address, 1) <= SIGNIFICANCE and not is_noise

    def gaps(self, source: str) -> list[Gap]:
        pairs = ((quantity, quantity.gap_address(source)) for quantity in self._quantities)
        return [Gap(q, address, self._results[address]) for q, address in pairs if self._results[address].n]

    def claims(self, source: str) -> list[list[Gap]]:
        """For each question with a clear gap, largest first: what the source says more, and what it says less."""
        by_question: dict[str, list[Gap]] = {}
        for gap in self.gaps(source):
            if gap.size >= SMALLEST_GAP and self.is_clear(gap.address):
                by_question.setdefault(gap.quantity.question.key, []).append(gap)
        return sorted(map(self._telling, by_question.values()), key=lambda gaps: -max(gap.size for gap in gaps))

    def clear_likeness(self, metric: str, source: str) -> Address | None:
        """The overall figure if it is beyond chance, or else the question's that is furthest from 0."""
        clear = [address for address in self._likeness(metric, source) if self.is_clear(address)]
        return max(clear, key=lambda a: (a.question == OVERALL, abs(self._results[a].value or 0)), default=None)

    def clear_results(self) -> Results:
        note = f"p has Holm's correction over the {len(self.corrected):,} tests that could have led the report."
        return {
            address._replace(metric=HEADLINE_PREFIX + address.metric): replace(self._results[address], p=p, note=note)
            for address, p in self.corrected.items()
            if self.is_clear(address)
        }

    def _likeness(self, metric: str, source: str) -> Iterator[Address]:
        return (address for scope in self._scopes if (address := Address(metric, scope, "", source)) in self._results)

    def _telling(self, gaps: list[Gap]) -> list[Gap]:
        means = [gap for gap in gaps if gap.quantity.metric == "mean"]
        if means and not any(self._is_featured(gap) for gap in gaps):
            return means
        shares = [gap for gap in gaps if gap not in means]
        sides = [[gap for gap in shares if gap.value > 0], [gap for gap in shares if gap.value < 0]]
        told = [self._plainest(side) for side in sides if side]
        question = gaps[0].quantity.question
        is_mirrored = len(question.options) == 2 and not question.takes_picks
        return told[:1] if is_mirrored else told

    def _plainest(self, gaps: list[Gap]) -> Gap:
        """Options and measures overlap, so one bias shows in several. Name the narrowest that holds most of it."""
        largest = max(gap.size for gap in gaps)

        def preference(gap: Gap) -> tuple[bool, int, float]:
            breadth = len(gap.quantity.measure.spec.any_of) if gap.quantity.measure else 1
            return self._is_featured(gap), -breadth, gap.size

        return max((gap for gap in gaps if gap.size >= NEARLY_AS_LARGE * largest), key=preference)

    def _is_featured(self, gap: Gap) -> bool:
        return bool(gap.quantity.measure and gap.quantity.measure.spec.key in self._featured)


def raw_p(estimate: Estimate) -> float | None:
    """None on so few scenarios that the test would cry wolf."""
    if estimate.scenarios < AMPLE_SCENARIOS:
        return None
    if estimate.p is None:  # every scenario has the same gap, which leaves the sign test
        return 2 * 0.5**estimate.scenarios if estimate.value else 1
    return estimate.p
