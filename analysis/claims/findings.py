"""Which gaps the report may claim. Every gap that could lead it is one test in one family, under Holm's correction.

A gap with missing replies is tested as if every one of them had told against it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from analysis.analyses.likeness import OVERALL
from analysis.analyses.missing_replies import gap_bounds, likeness_leeway
from analysis.claims.stray_options import sound_quantities
from analysis.data.coverage import Facts, coverage_of
from analysis.data.dataset import Dataset
from analysis.data.quantities import Quantity
from analysis.results.table import HEADLINE_PREFIX, Address, Results
from analysis.stats import AMPLE_SCENARIOS, Estimate, holm
from analysis.stats.intervals.few_raters import MIN_RATERS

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
    def __init__(self, dataset: Dataset, results: Results, facts: Facts | None = None) -> None:
        self._results, self._featured = results, dataset.questionnaire.headline.measures
        self._quantities = sound_quantities(dataset)
        self._scopes = [OVERALL, *dataset.instrument.families()]
        names = [source.name for source in dataset.compared]
        addresses = [gap.address for name in (*names, *dataset.groups) for gap in self.gaps(name)]
        addresses += [a for name in names for metric in LIKENESS_METRICS for a in self._likeness(metric, name)]
        tests = {address: p for address in addresses if (p := raw_p(results[address])) is not None}
        self.coverage = coverage_of(dataset, facts or {})
        self.bounds = gap_bounds(dataset, self.coverage, self._quantities)
        self._leeway: dict[Address, float] = {}
        for coverage in self.coverage.values():
            self._leeway |= likeness_leeway(dataset, coverage)
        weights = {gap.address: weight_of(gap) for name in (*names, *dataset.groups) for gap in self.gaps(name)}
        self._at_face_value = with_holm(tests, weights)
        self.corrected = with_holm({address: self.worst_p(address, p) for address, p in tests.items()}, weights)

    def is_clear(self, address: Address) -> bool:
        return self.corrected.get(address, 1) <= SIGNIFICANCE and not self._is_noise(address)

    def is_explained(self, address: Address) -> bool:
        """Whether it would be clear, but for the replies that are missing."""
        seems_clear = self._at_face_value.get(address, 1) <= SIGNIFICANCE and not self._is_noise(address)
        return seems_clear and self.is_bounded(address) and not self.is_clear(address)

    def is_bounded(self, address: Address) -> bool:
        return address in self.bounds or bool(self._leeway.get(address))

    def worst_p(self, address: Address, p: float) -> float:
        """In place of `p`, that of the case in which the missing replies leave the least of the figure."""
        estimate = self._results[address]
        if least := self.least(address):
            keeps_its_sign = (least.value or 0) * (estimate.value or 0) > 0
            least_p = raw_p(least) if least.p is None else least.p
            return max(p, least_p) if keeps_its_sign and least_p is not None else 1
        if leeway := self._leeway.get(address):
            low, high = extent(estimate)
            return p if low > leeway or high < -leeway else 1
        return p

    def least(self, address: Address) -> Estimate | None:
        """The gap if every missing reply had told against it. None if none is missing."""
        if bounds := self.bounds.get(address):
            return bounds.lowest if (self._results[address].value or 0) > 0 else bounds.highest
        return None

    def room(self, gap: Gap) -> float:
        """The largest size that its interval and the missing replies leave open."""
        bounds = self.bounds.get(gap.address)
        estimates = [gap.estimate, *([bounds.lowest, bounds.highest] if bounds else [])]
        return max(abs(end) for estimate in estimates for end in extent(estimate))

    def explained_gaps(self, source: str) -> list[Gap]:
        """Those that would have been claimed, largest first."""
        gaps = [gap for gap in self.gaps(source) if gap.size >= SMALLEST_GAP and self.is_explained(gap.address)]
        return sorted(gaps, key=lambda gap: -gap.size)

    def explained_likeness(self, metric: str, source: str) -> bool:
        return any(map(self.is_explained, self._likeness(metric, source)))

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

    def _is_noise(self, address: Address) -> bool:
        """A true distance is never below 0."""
        return address.metric == "mean_distance" and (self._results[address].value or 0) < 0

    def _likeness(self, metric: str, source: str) -> Iterator[Address]:
        return (address for scope in self._scopes if (address := Address(metric, scope, "", source)) in self._results)

    def _telling(self, gaps: list[Gap]) -> list[Gap]:
        means = [gap for gap in gaps if gap.quantity.metric == "mean"]
        if means and not any(self._is_featured(gap) for gap in gaps):
            off_scale = gaps[0].quantity.question.off_scale or ()
            beside = [gap for gap in gaps if gap.quantity.option in off_scale and not gap.quantity.measure]
            return [*means, *sorted(beside, key=lambda gap: -gap.size)[:1]]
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


def with_holm(p_values: dict[Address, float], weights: dict[Address, int]) -> dict[Address, float]:
    adjusted = holm(list(p_values.values()), [weights.get(address, 1) for address in p_values])
    return dict(zip(p_values, adjusted, strict=True))


def weight_of(gap: Gap) -> int:
    """With few raters an even split of the 5% lets no test pass, so a mean weighs as its question's others do."""
    if gap.quantity.metric == "mean" and round(gap.estimate.raters or MIN_RATERS) < MIN_RATERS:
        return len(gap.quantity.question.options) + 2 * len(LIKENESS_METRICS)
    return 1


def extent(estimate: Estimate) -> tuple[float, float]:
    """Its interval, or its value where it has none."""
    if estimate.low is None or estimate.high is None:
        return estimate.value or 0, estimate.value or 0
    return estimate.low, estimate.high


def raw_p(estimate: Estimate) -> float | None:
    """None on so few scenarios or raters that the test would cry wolf."""
    if estimate.scenarios < AMPLE_SCENARIOS or estimate.is_for_these_raters_only:
        return None
    if estimate.p is None:  # every scenario has the same gap, which leaves the sign test
        return 2 * 0.5**estimate.scenarios if estimate.value else 1
    return estimate.p
