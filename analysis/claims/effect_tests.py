"""The tests on which an experiment's claims rest: of people's effects, and of each other source's gaps from them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.claims.families import ClaimTest, weighing
from analysis.claims.stray_options import questions_with_strays
from analysis.data.coverage import SourceCoverage
from analysis.data.dataset import Dataset
from analysis.data.quantities import Quantity
from analysis.experiments.effects import EFFECT, INTERACTION, address_of, fits_of, outcomes_of
from analysis.experiments.factors import Factors
from analysis.results.table import Address, Results
from analysis.stats.designs.effects import EffectEstimate
from analysis.stats.designs.factorial import Term
from analysis.stats.designs.least_squares import LinearFit

INTERACTION_WEIGHT = 0.1  # beside a main effect's 1: a study is sized for its main effects
YES_VALUES = ("yes", "true", "1")


@dataclass(frozen=True)
class StudiedEffect:
    """One term's effect on one quantity, whoever answers."""

    quantity: Quantity
    term: Term
    group: str

    @property
    def metric(self) -> str:
        return EFFECT if len(self.term) == 1 else INTERACTION

    def address(self, source: str) -> Address:
        return address_of(self.metric, self.quantity, source, self.group)

    def gap_address(self, source: str) -> Address:
        return address_of(f"{self.metric}_gap", self.quantity, source, self.group)


class EffectTests:
    """An experiment's tests, before any correction."""

    def __init__(
        self, dataset: Dataset, factors: Factors, results: Results, coverage: Mapping[str, SourceCoverage]
    ) -> None:
        self.factors = factors
        self.people = dataset.people.name
        self.coverage = coverage
        self._results = results
        self.quantities = telling_outcomes(dataset)
        terms = factors.main_terms + factors.two_way_terms
        self.effects = [StudiedEffect(one, term, factors.group(term)) for one in self.quantities for term in terms]
        # How far missing replies could move a source's effect, by the addresses of that effect and of its gap.
        self.leeway: dict[Address, float] = {}
        for own_coverage in coverage.values():
            if own_coverage.misses_replies:
                for quantity in self.quantities:
                    self.leeway |= leeway_of(factors, own_coverage, quantity)

    def of_people(self) -> list[ClaimTest]:
        return self._tests({effect.address(self.people): effect for effect in self.effects})

    def of_gaps(self) -> list[ClaimTest]:
        """Each source's tests weigh 1 together."""
        by_source = [{effect.gap_address(source): effect for effect in self.effects} for source in self.coverage]
        return [test for effects in by_source for test in weighing(1, self._tests(effects))]

    def estimate(self, address: Address) -> EffectEstimate | None:
        """A figure, if it can be tested."""
        estimate = self._results.get(address)
        return estimate if isinstance(estimate, EffectEstimate) and estimate.p is not None else None

    def has_value(self, address: Address) -> bool:
        return address in self._results and self._results[address].value is not None

    def value(self, address: Address) -> float:
        estimate = self._results.get(address)
        return (estimate.value or 0) if estimate else 0

    def safe_p(self, address: Address) -> float:
        """A figure's p against 0, if every missing reply had told against it."""
        estimate = self.estimate(address)
        return estimate.p_of(abs(estimate.value or 0) - self.leeway.get(address, 0)) if estimate else 1

    def _tests(self, effects: Mapping[Address, StudiedEffect]) -> list[ClaimTest]:
        tests = []
        for address, effect in effects.items():
            estimate = self.estimate(address)
            if estimate and estimate.p is not None:
                worst_p = self.safe_p(address) if self.leeway.get(address) else None
                weight = 1 if effect.metric == EFFECT else INTERACTION_WEIGHT
                tests.append(ClaimTest(address, estimate.p, worst_p, weight))
        return tests


def telling_outcomes(dataset: Dataset) -> list[Quantity]:
    """The outcomes on which a claim may rest: no mean that counts a stray option, and one side of a two-way choice."""
    spoilt = {question.key for question in questions_with_strays(dataset)}
    outcomes = [one for one in outcomes_of(dataset) if one.metric != "mean" or one.question.key not in spoilt]
    return [quantity for quantity in outcomes if not is_mirror(quantity)]


def is_mirror(quantity: Quantity) -> bool:
    """Whether it is the side of a two-way choice that goes untold: the second, unless that one says yes."""
    values = [option.value for option in quantity.question.options]
    if quantity.metric != "share" or quantity.measure or quantity.is_rank or len(values) != 2:
        return False
    return quantity.option != values[values[1].casefold() in YES_VALUES]


def leeway_of(factors: Factors, coverage: SourceCoverage, quantity: Quantity) -> dict[Address, float]:
    """Each missing reply could lie anywhere in the quantity's range, and counts with its item's weight in the fit."""
    replies = coverage.replies(quantity.question, quantity.key)
    missing, source = replies.missing * factors.has_cell, coverage.source.name
    if not missing.any():
        return {}
    cell_of_reply = np.repeat(factors.cell_of_item, replies.asked * factors.has_cell)
    leeway = {}
    for design, terms in fits_of(factors).values():
        weights = LinearFit(design.matrix, cell_of_reply, np.zeros((len(cell_of_reply), 1))).weights
        moves = quantity.span * missing @ np.abs(weights[factors.cell_of_item, -len(terms) :])
        for term, move in zip(terms, moves.tolist(), strict=True):
            effect = StudiedEffect(quantity, term, factors.group(term))
            leeway[effect.address(source)] = leeway[effect.gap_address(source)] = move
    return leeway
