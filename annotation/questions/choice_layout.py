"""Says how much room a group of options needs, by a class that `bystander.css` lays it out with.

CSS cannot count letters, and the content policy forbids an inline style. Widths are in rem, for a wide typeface.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import starmap
from unicodedata import east_asian_width

from annotation.questions.controls import Control, OptionInput

Wordings = tuple[tuple[str, str], ...]  # each option's label and hint

ROW_WIDTHS = (12, 15, 18, 22, 26, 31, 37)
COLUMN_WIDTHS = (4, 9, 11, 13)
NARROWEST_COLUMNS = f"columns-{COLUMN_WIDTHS[0]}"

TARGET = 2.75  # 44 px
LETTER_IN_ROW, LINES_IN_ROW = 0.45, 3
LETTER_IN_COLUMN, BUTTON_IN_COLUMN, HINT_LETTERS_PER_LETTER = 0.6, 2.75, 3


def layout_classes(control: Control) -> str:
    points = [option for option in control.choices if option.value not in control.off_scale]
    return classes_for(wordings_of(points), control.is_scale)


def grid_class(control: Control) -> str:
    """A grid's columns are side by side whether or not they are in order."""
    return row_class(wordings_of(control.choices))


def wordings_of(options: Sequence[OptionInput]) -> Wordings:
    return tuple([(option.label, option.hint) for option in options])


@lru_cache(maxsize=256)
def classes_for(wordings: Wordings, is_scale: bool) -> str:
    """A scale's points go in one row. Columns would break their order, unless they are bare numbers."""
    columns = columns_class(wordings)
    if not is_scale:
        return columns
    return f"{row_class(wordings)} {columns if columns == NARROWEST_COLUMNS else ''}".strip()


def row_class(wordings: Wordings) -> str:
    """The class that puts options side by side wherever all of them fit, or nothing if they never would."""
    return narrowest("row", ROW_WIDTHS, sum(starmap(width_in_row, wordings)))


def columns_class(wordings: Wordings) -> str:
    """The class that puts short options in as many columns as fit."""
    return narrowest("columns", COLUMN_WIDTHS, max(starmap(width_in_column, wordings), default=0))


def narrowest(layout: str, widths: Sequence[int], needed: float) -> str:
    return next((f"{layout}-{width}" for width in widths if needed <= width), "")


def width_in_row(label: str, hint: str) -> float:
    """No word is broken, and the text takes only a few lines."""
    text = f"{label} {hint}"
    longest_word = max(map(letters_in, text.split()), default=0)
    return max(TARGET, LETTER_IN_ROW * max(longest_word, letters_in(text) / LINES_IN_ROW))


def width_in_column(label: str, hint: str) -> float:
    """The label stays on one line. A hint is smaller, and may take a few."""
    return BUTTON_IN_COLUMN + LETTER_IN_COLUMN * max(letters_in(label), letters_in(hint) / HINT_LETTERS_PER_LETTER)


def letters_in(text: str) -> int:
    """A Chinese, Japanese or Korean character is as wide as two letters."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) == "W" else 1 for character in text)
