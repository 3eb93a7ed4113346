"""Ratings encoded as they stream in, so that a large study is never held as dictionaries."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.questions.instrument import Variable
from annotation.respondents.ratings import MODEL, Rating

MISSING = -1


class Entry(NamedTuple):
    respondent: str
    is_model: bool
    cohort: str
    item: str
    scenario: str


@dataclass(frozen=True)
class Ledger:
    entries: Sequence[Entry]
    codes: NDArray[np.intc]  # entries × variables: positions in each variable's options

    @classmethod
    def of(cls, ratings: Iterable[Rating], variables: Mapping[str, Variable]) -> "Ledger":
        positions: list[dict[str | None, int]] = [
            {None: MISSING, **{value: position for position, value in enumerate(variable.values)}}
            for variable in variables.values()
        ]
        entries, codes = [], array("i")
        for rating in ratings:
            entries.append(Entry(rating.respondent, rating.kind == MODEL, rating.cohort, rating.item, rating.scenario))
            codes.extend(map(getitem, positions, map(rating.answers.get, variables)))
        return cls(entries, np.array(codes, dtype=np.intc).reshape(len(entries), len(variables)))

    def __add__(self, other: "Ledger") -> "Ledger":
        return Ledger([*self.entries, *other.entries], np.vstack([self.codes, other.codes]))
