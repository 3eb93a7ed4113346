"""What may be said of each effect: whether people show it, and what each other source does with it.

People's effects are one family of tests, and the gaps from them belong to another. A source's own effect, and whether
its gap is small, are tested at the level that the family leaves to that gap. They cost the family nothing: a verdict
uses them only once the gap has passed, or when they and the gap's test cannot both be false alarms.
"""

from enum import StrEnum

from analysis.claims.effect_tests import EffectTests, StudiedEffect
from analysis.claims.families import OF_PEOPLES_EFFECTS, ClaimFamily
from analysis.stats.designs.effects import EffectEstimate

ALIKE_WITHIN = 0.5  # of people's effect: to reproduce it, a source's must be shown to lie this close
NEGLIGIBLE = 0.1  # of people's effect: a smaller gap is not worth a word, however sure it is


class EffectVerdict(StrEnum):
    REVERSES = "reverses"
    INVENTS = "invents"  # it has an effect where none is found in people
    OVERSTATES = "overstates"
    UNDERSTATES = "understates"
    DIFFERS = "differs"  # from people, though their effect or the sign of its own is in doubt
    REPRODUCES = "reproduces"
    SAME_DIRECTION = "same_direction"  # it has people's effect, at a size that the data cannot compare
    CANNOT_TELL = "cannot_tell"

    @property
    def words(self) -> str:
        return self.value.replace("_", " ")

    @property
    def is_a_gap(self) -> bool:
        return self not in (self.REPRODUCES, self.SAME_DIRECTION, self.CANNOT_TELL)


class EffectFindings:
    """An experiment's verdicts. `gaps` is the family that holds its `tests.of_gaps()`."""

    def __init__(self, tests: EffectTests, gaps: ClaimFamily) -> None:
        self.tests = tests
        self.factors = tests.factors
        self.effects = tests.effects
        self.of_people = ClaimFamily(tests.of_people(), OF_PEOPLES_EFFECTS)
        self.gaps = gaps

    def is_found(self, effect: StudiedEffect) -> bool:
        """Whether people show it."""
        return self.of_people.passes(effect.address(self.tests.people))

    def found(self) -> list[StudiedEffect]:
        """The effects that people show: main effects first, and the largest for its range first among them."""
        found = [effect for effect in self.effects if self.is_found(effect)]
        return sorted(found, key=lambda effect: (len(effect.term), -self.size(effect, self.tests.people)))

    def size(self, effect: StudiedEffect, source: str) -> float:
        """The size of a source's effect, as a share of the quantity's range."""
        return abs(self.tests.value(effect.address(source))) / (effect.quantity.span or 1)

    def verdict(self, effect: StudiedEffect, source: str) -> EffectVerdict:
        gap_address = effect.gap_address(source)
        people, gap = self.tests.estimate(effect.address(self.tests.people)), self.tests.estimate(gap_address)
        if not (people and gap):
            return EffectVerdict.CANNOT_TELL
        level = self.gaps.level_of(gap_address)
        has_its_own = self._p_of_its_own(effect, source, gap) <= level
        has_gap = self.gaps.passes(gap_address)
        if not self.is_found(effect):
            if not has_gap:
                return EffectVerdict.CANNOT_TELL
            people_may_have_none = (people.low or 0) <= 0 <= (people.high or 0)
            return EffectVerdict.INVENTS if has_its_own and people_may_have_none else EffectVerdict.DIFFERS

        in_people = people.value or 0
        own = self.tests.value(effect.address(source))
        is_opposite = own * in_people < 0
        excess = (gap.value or 0) / in_people
        if has_gap and abs(excess) >= NEGLIGIBLE:
            if excess > 0:
                return EffectVerdict.OVERSTATES
            if is_opposite and has_its_own:
                return EffectVerdict.REVERSES
            may_reverse = is_opposite and abs(own) >= ALIKE_WITHIN * abs(in_people)
            return EffectVerdict.DIFFERS if may_reverse else EffectVerdict.UNDERSTATES
        if self._p_of_a_large_gap(effect, source, people, gap) <= level:
            return EffectVerdict.REPRODUCES
        return EffectVerdict.SAME_DIRECTION if has_its_own and not is_opposite else EffectVerdict.CANNOT_TELL

    def is_explained(self, effect: StudiedEffect, source: str) -> bool:
        """Whether a gap would be claimed, but for the replies that are missing."""
        address = effect.gap_address(source)
        return self.gaps.seems_to_pass(address) and not self.gaps.passes(address)

    def _p_of_its_own(self, effect: StudiedEffect, source: str, gap: EffectEstimate) -> float:
        """One sample of a few texts has no error of its own, so the gap's, from people's spread, stands in."""
        address = effect.address(source)
        if self.tests.estimate(address):
            return self.tests.safe_p(address)
        return gap.p_of(abs(self.tests.value(address)) - self.tests.leeway.get(address, 0))

    def _p_of_a_large_gap(
        self, effect: StudiedEffect, source: str, people: EffectEstimate, gap: EffectEstimate
    ) -> float:
        """The one-sided test of equivalence. It fails for a source that left out many items, which might have told."""
        if self.tests.coverage[source].misses_many_items:
            return 1
        farthest = abs(gap.value or 0) + self.tests.leeway.get(effect.gap_address(source), 0)
        return gap.p_of(ALIKE_WITHIN * abs(people.value or 0) - farthest) / 2
