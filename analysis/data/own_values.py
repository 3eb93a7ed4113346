"""The answers of variables that list no options of their own: numbers, and questions whose options are each item's."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.data.encoding import MISSING
from analysis.stats.arrays import Floats, Integers
from annotation.errors import BystanderError, quote
from annotation.files.study_file.items import ItemRow
from annotation.questions.question import Question
from annotation.questions.variables import Variable

Codes = NDArray[np.int64]


def numbers_in_order(seen: Sequence[str], codes: Integers) -> tuple[Floats, Codes]:
    """The distinct numbers in order, and each answer's position among them. `codes` are positions in `seen`."""
    values, position = np.unique(np.array(seen, dtype=np.float64), return_inverse=True)
    return values, np.append(position, MISSING)[codes]


def variables_by_item(question: Question, item_keys: Sequence[str], items: Mapping[str, ItemRow]) -> list[Variable]:
    """The question's variable as each item asks it. Items that list the same options share one."""
    column = question.options_from
    by_cell: dict[str, Variable] = {}
    variables = []
    for key in item_keys:
        cell = items[key].columns.get(column, "") if key in items else ""
        if cell not in by_cell:
            try:
                [by_cell[cell]] = question.for_item({column: cell}).variables
            except ValueError as problem:
                raise BystanderError(f"Item {quote(key)} has no options in {quote(column)}: {problem}.") from None
        variables.append(by_cell[cell])
    return variables


def own_positions(
    variables: Sequence[Variable], item_keys: Sequence[str], item: Codes, seen: Sequence[str], codes: Integers
) -> Codes:
    """Each answer's position among its item's options. `codes` are positions in `seen`."""
    given = codes != MISSING
    pairs, pair_of_answer = np.unique(item[given] * len(seen) + codes[given], return_inverse=True)
    position_of_pair = []
    for pair in pairs.tolist():
        row, code = divmod(pair, len(seen))
        variable = variables[row]
        try:
            position_of_pair.append(variable.values.index(variable.read(seen[code])))
        except ValueError as problem:
            raise BystanderError(f"Item {quote(item_keys[row])}, question {quote(variable.key)}: {problem}.") from None
    positions = np.full(len(codes), MISSING)
    positions[given] = np.array(position_of_pair, dtype=np.int64)[pair_of_answer]
    return positions
