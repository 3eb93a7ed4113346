"""Turns a table's codes into options, and doubts the codes that only look like options."""

import re
from collections.abc import Iterator, Mapping

from annotation.errors import quote
from annotation.files.ratings.cell_values import (
    LIST_SEPARATORS,
    NameFinder,
    has_options,
    is_blank,
    number_in,
    read_cell,
    read_list,
    write_list,
)
from annotation.questions.question import Question
from annotation.questions.variables import Answers, NumberVariable, Variable

CODES_SHOWN = 12


class CodedColumn:
    """Reads the cells of one column, in all of its loops.

    A survey tool numbers a question's choices in the order that they were made, so 6, 1, 2, 3, 4 may stand for the
    points 1 to 5. Once one number is not the option that it spells, none is taken at its word.
    """

    def __init__(self, target: Variable | Question, codes: Mapping[str, str], unanswered_code: int | None) -> None:
        self.target, self.codes, self.unanswered_code = target, codes, unanswered_code
        self.strange: set[str] = set()  # cells that are no option, and have no code
        self._spellings = NameFinder(codes)
        self._taken_at_their_word: set[str] = set()
        self._answers: dict[str, Answers] = {}

    def read(self, cell: str) -> Answers:
        """The answers in a cell.

        A cell that is no option is a ValueError the first time that it is met, and has no answers after that.
        """
        if not has_options(self.target):
            return self.read_as(self.target, cell)
        if cell not in self._answers:
            self._answers[cell] = {}
            self._answers[cell] = self._read_options(cell)
        return self._answers[cell]

    def read_as(self, target: Variable | Question, cell: str) -> Answers:
        """The answers in a cell whose values are not listed, or are its item's own."""
        if self._is_unanswered(cell) and not (isinstance(target, NumberVariable) or has_options(target)):
            return {}
        try:
            return read_cell(self._decoded(cell), target)
        except ValueError:
            if self._is_unanswered(cell):
                return {}
            raise

    @property
    def has_foreign_numbers(self) -> bool:
        """Whether any number in the column is a code, and not the option that it spells."""
        return bool(self._foreign_numbers())

    def uncoded_numbers(self) -> list[str]:
        """The numbers that were read as the option that they spell."""
        return sorted(self._taken_at_their_word, key=lambda cell: number_in(cell) or 0)

    def doubted_numbers(self) -> list[str]:
        """The numbers that need a code, though each spells an option."""
        return self.uncoded_numbers() if self.has_foreign_numbers else []

    def doubt_message(self) -> str:
        numbers = ", ".join(self.doubted_numbers()[:CODES_SHOWN])
        return (
            f"{quote(min(self._foreign_numbers()))} is a code and not the option that it spells, so its other numbers "
            f"may be codes too. The mapping's codes must say what each stands for, even if that is itself: {numbers}"
        )

    def _read_options(self, cell: str) -> Answers:
        parts = self._parts(cell)
        uncoded = [part for part in parts if self._spellings.find(part) is None]
        strange = [part for part in uncoded if not self._is_option(part)]
        for part in uncoded:
            if part not in strange and number_in(part) is not None:
                self._taken_at_their_word.add(part)
        decoded = [value for value in map(self._decoded, parts) if value]
        try:
            return read_cell(write_list(decoded) if len(decoded) > 1 else "".join(decoded), self.target)
        except ValueError as problem:
            if self._is_unanswered(cell):
                return {}
            self.strange.update(strange)
            raise ValueError(f"{problem}. The mapping's codes can say which it stands for") from None

    def _parts(self, cell: str) -> list[str]:
        """The picks in a cell that lists some. A label that holds a separator stays whole."""
        parts = [part.strip() for part in re.split(f"[{LIST_SEPARATORS}]", cell)]
        if isinstance(self.target, Variable) or self._spellings.find(cell) is not None:
            return [cell]
        is_coded = any(number_in(part) is not None or self._spellings.find(part) for part in parts)
        return [cell] if not is_coded and self._is_option(cell) else parts

    def _decoded(self, cell: str) -> str:
        code = self._spellings.find(cell)
        return cell if code is None else self.codes[code]

    def _meaning(self, cell: str) -> Answers | list[str] | None:
        try:
            if isinstance(self.target, Question) and self.target.is_one_answer and not is_blank(cell):
                return read_list(cell, self.target)  # one option is no whole answer
            return read_cell(cell, self.target)
        except ValueError:
            return None

    def _is_option(self, cell: str) -> bool:
        return self._meaning(cell) is not None

    def _is_unanswered(self, cell: str) -> bool:
        return self.unanswered_code is not None and number_in(cell) == self.unanswered_code

    def _foreign_numbers(self) -> list[str]:
        return [cell for cell in self._foreign_cells() if number_in(cell) is not None and not self._is_unanswered(cell)]

    def _foreign_cells(self) -> Iterator[str]:
        yield from self.strange
        for code, value in self.codes.items():
            if self._meaning(code) != self._meaning(value):
                yield code
