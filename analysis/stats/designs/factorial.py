"""The designs of a factorial experiment: dummies for its main effects, its two-way terms and its cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from analysis.stats.arrays import Floats, Indices

Term = tuple[tuple[int, int], ...]  # (factor, level) pairs that hold together. The empty term is the intercept.


@dataclass(frozen=True)
class DesignMatrix:
    """A column of 0 and 1 for each term, with a row for each combination of levels that some item has."""

    terms: Sequence[Term]
    matrix: Floats

    @classmethod
    def of(cls, terms: Sequence[Term], cells: Indices) -> "DesignMatrix":
        """`cells` is combinations × factors, and holds the levels' positions."""
        matrix = np.ones((len(cells), len(terms)))
        for column, term in enumerate(terms):
            for factor, level in term:
                matrix[:, column] *= cells[:, factor] == level
        return cls(terms, matrix)


def main_terms(level_counts: Sequence[int]) -> list[Term]:
    """Each level but the first of each factor."""
    return [((factor, level),) for factor, count in enumerate(level_counts) for level in range(1, count)]


def two_way_terms(level_counts: Sequence[int]) -> list[Term]:
    pairs = combinations(main_terms(level_counts), 2)
    return [(first, second) for [first], [second] in pairs if first[0] != second[0]]


def cell_terms(level_counts: Sequence[int]) -> list[Term]:
    """Every combination of levels."""
    return [tuple(enumerate(levels)) for levels in product(*map(range, level_counts))]
