"""The level that each item has of each factor, and the designs that follow from them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from analysis.data.dataset import MISSING, Codes, Dataset
from analysis.stats.arrays import Mask
from analysis.stats.designs.factorial import DesignMatrix, Term, cell_terms, main_terms, two_way_terms
from annotation.errors import counted, quote
from annotation.spec import Questionnaire

MOST_INTERACTING_FACTORS = 4
MOST_CELLS = 32
MOST_TERMS = 300  # in one fit, as the work and memory of its jackknife grow with their square

_READ: WeakKeyDictionary[Dataset, "Factors"] = WeakKeyDictionary()


class Factors:
    """A study's factors. An item that lacks a level of one of them has no cell, and is in no fit."""

    def __init__(self, levels: Mapping[str, Sequence[str]], columns: Mapping[str, Sequence[str]]) -> None:
        """`columns` holds each factor's column of the items."""
        self.names = list(levels)
        self.levels = [list(own) for own in levels.values()]
        positions = np.array([positions_in(levels[name], columns[name]) for name in levels], dtype=np.int64).T
        self.has_cell: Mask = (positions != MISSING).all(axis=1)
        # The combinations of levels that some item has.
        self.cells, cell_of_item = np.unique(np.maximum(positions, 0), axis=0, return_inverse=True)
        self.cell_of_item: Codes = cell_of_item.ravel()
        self._level_counts = [len(own) for own in self.levels]

    @classmethod
    def of(cls, dataset: Dataset) -> "Factors | None":
        """None unless the study has factors, and some item has a level of each."""
        if not (dataset.questionnaire.factors and dataset.item_keys):
            return None
        factors = factors_of_items(dataset)
        return factors if factors.has_cell.any() and len(factors.main_terms) <= MOST_TERMS else None

    @cached_property
    def main_terms(self) -> list[Term]:
        return main_terms(self._level_counts)

    @cached_property
    def two_way_terms(self) -> list[Term]:
        terms = two_way_terms(self._level_counts) if len(self.names) <= MOST_INTERACTING_FACTORS else []
        return terms if len(terms) + len(self.main_terms) <= MOST_TERMS else []

    @cached_property
    def cell_terms(self) -> list[Term]:
        is_few = np.prod(self._level_counts, dtype=np.float64) <= MOST_CELLS
        return cell_terms(self._level_counts) if is_few else []

    def design(self, terms: Sequence[Term]) -> DesignMatrix:
        """The design of an intercept and these terms."""
        return DesignMatrix.of([(), *terms], self.cells)

    def group(self, term: Term) -> str:
        """A term as the `group` of a row of results.csv."""
        return ",".join(f"{self.names[factor]}={self.levels[factor][level]}" for factor, level in term)

    def items_with(self, term: Term) -> Mask:
        has_term: Mask = DesignMatrix.of([term], self.cells).matrix[self.cell_of_item, 0] > 0
        return has_term & self.has_cell

    def why_undefined(self, term: Term, answered: Mask) -> str:
        """Why a term's coefficient cannot be had from answers to these items."""
        if not answered.any():
            return "There is no answer to count."
        corners: list[Term] = [()]
        for factor, level in term:
            corners = [(*corner, (factor, own)) for corner in corners for own in (level, 0)]
        for corner in corners:
            if not (self.items_with(corner) & answered).any():
                return f"No item with {self.group(corner)} has an answer that counts."
        return "It is confounded: on the items with answers, it changes only together with other factors."


def factors_of_items(dataset: Dataset) -> Factors:
    """Kept for as long as the dataset is, since reading the columns of a conjoint's items takes a while."""
    if dataset not in _READ:
        levels = dataset.questionnaire.factors
        _READ[dataset] = Factors(levels, {name: dataset.item_column(name) for name in levels})
    return _READ[dataset]


def leads_with_effects(questionnaire: Questionnaire) -> bool:
    """Whether the factors are what a study is about. One that names a headline of its own leads with that."""
    return bool(questionnaire.factors and not questionnaire.headline.measures)


def why_effects_are_missing(dataset: Dataset) -> str:
    """Says which items the effects leave out. Empty if none, or if the study is about something else."""
    levels = dataset.questionnaire.factors
    if not (leads_with_effects(dataset.questionnaire) and dataset.item_keys):
        return ""
    if not dataset.items:
        return "No effect is measured, as the items’ levels of the factors are not known: give the items with --items."
    factors = factors_of_items(dataset)
    if len(factors.main_terms) > MOST_TERMS:
        return f"No effect is measured: the factors have more than {MOST_TERMS} levels, not counting the first of each."
    if not factors.has_cell.all():
        columns = {name: dataset.item_column(name) for name in levels}
        item = int(factors.has_cell.argmin())
        name = next(name for name, column in columns.items() if column[item] not in levels[name])
        return (
            f"The effects leave out {counted(int((~factors.has_cell).sum()), 'item')} with no level of some factor. "
            f"For one, the {name} of {quote(dataset.item_keys[item])} is {quote(columns[name][item])}."
        )
    return ""


def positions_in(levels: Sequence[str], column: Sequence[str]) -> list[int]:
    position = {level: number for number, level in enumerate(levels)}
    return [position.get(cell, MISSING) for cell in column]
