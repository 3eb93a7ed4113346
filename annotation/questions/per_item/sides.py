"""The two sides of a pair, which respondents know only as A and B."""

from collections.abc import Sequence

from annotation.spec.analysis import TIE

SIDE_NAMES = ("A", "B")


def side_of(value: str, sides: Sequence[str]) -> str:
    """What a stored preference is called where the pair's columns stand in the order of `sides`."""
    return TIE if value == TIE else SIDE_NAMES[sides.index(value)]


def column_on(side: str, sides: Sequence[str]) -> str:
    """What to store for A, B or a tie."""
    return TIE if side == TIE else sides[SIDE_NAMES.index(side)]
