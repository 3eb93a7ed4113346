"""A family of tests, which share one chance of a false claim."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from analysis.results.table import Address
from analysis.stats import holm

SIGNIFICANCE = 0.05
# An experiment has two families. At 5% each, up to one report in ten on a study with nothing to find would claim some.
OF_PEOPLES_EFFECTS, OF_AN_EXPERIMENTS_GAPS = 0.04, 0.025


@dataclass(frozen=True)
class ClaimTest:
    """The test of one figure. `worst_p` takes every missing reply to tell against it, and is None if none is."""

    address: Address
    p: float
    worst_p: float | None = None
    weight: float = 1

    @property
    def safe_p(self) -> float:
        return max(self.p, self.worst_p or 0)


def weighing(total: float, tests: Sequence[ClaimTest]) -> list[ClaimTest]:
    """The tests with their weights scaled to this total."""
    scale = total / (sum(test.weight for test in tests) or 1)
    return [replace(test, weight=test.weight * scale) for test in tests]


class ClaimFamily:
    """Tests under Holm's correction, with the missing replies at their worst and at face value."""

    def __init__(self, tests: Iterable[ClaimTest], level: float = SIGNIFICANCE) -> None:
        self._level = level
        self.tests = {test.address: test for test in tests}
        weights = {address: test.weight for address, test in self.tests.items()}
        self.corrected = with_holm({address: test.safe_p for address, test in self.tests.items()}, weights)
        self._at_face_value = with_holm({address: test.p for address, test in self.tests.items()}, weights)
        self._weight_left = sum(test.weight for test in self.tests.values() if not self.passes(test.address))

    def passes(self, address: Address) -> bool:
        return self.corrected.get(address, 1) <= self._level

    def seems_to_pass(self, address: Address) -> bool:
        """Whether a test passes on the replies that were given."""
        return self._at_face_value.get(address, 1) <= self._level

    def level_of(self, address: Address) -> float:
        """The p that a test has to reach, once those that passed have left their part of the level to the rest."""
        weight = self.tests[address].weight
        return self._level * weight / (self._weight_left + weight * self.passes(address))


def with_holm(p_values: Mapping[Address, float], weights: Mapping[Address, float]) -> dict[Address, float]:
    adjusted = holm(list(p_values.values()), [weights.get(address, 1) for address in p_values])
    return dict(zip(p_values, adjusted, strict=True))
