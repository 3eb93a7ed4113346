"""Ratings encoded as they stream in, so that a large study is never held as dictionaries."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.questions.variables import Variable
from annotation.respondents.ratings import MODEL, Rating

MISSING = -1


class RatingHeader(NamedTuple):
    """Who gave a rating, and to what."""

    respondent: str
    is_model: bool
    cohort: str
    item: str
    scenario: str
    sample: int = 0


@dataclass(frozen=True)
class EncodedRatings:
    """Ratings as a table of numbers, with a row for each."""

    headers: Sequence[RatingHeader]
    codes: NDArray[np.intc]  # headers × variables: positions in each variable's options

    @classmethod
    def of(cls, ratings: Iterable[Rating], variables: Mapping[str, Variable]) -> "EncodedRatings":
        code_tables = [codes_by_value(variable) for variable in variables.values()]
        headers = []
        codes = array("i")
        for rating in ratings:
            is_model = rating.kind == MODEL
            headers.append(
                RatingHeader(rating.respondent, is_model, rating.cohort, rating.item, rating.scenario, rating.sample)
            )
            # This runs for every answer of a study, and `map` keeps the loop out of Python.
            values = map(rating.answers.get, variables)
            codes.extend(map(getitem, code_tables, values))
        return cls(headers, np.array(codes, dtype=np.intc).reshape(len(headers), len(variables)))

    def __add__(self, other: "EncodedRatings") -> "EncodedRatings":
        return EncodedRatings([*self.headers, *other.headers], np.vstack([self.codes, other.codes]))


def codes_by_value(variable: Variable) -> dict[str | None, int]:
    codes: dict[str | None, int] = {None: MISSING}
    for position, value in enumerate(variable.values):
        codes[value] = position
    return codes
