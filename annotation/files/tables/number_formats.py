"""Writes a workbook's number as its cell shows it: 0.25 as 25%, 7 as 007, 5 as $5.00."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

SHOWN_DIGITS = 15  # a spreadsheet shows no more, and so hides the error in 0.1 + 0.2
EXACT = Context(prec=700)  # enough for any float, with as many decimals as a format can ask for

PADDING_OR_COLOUR = re.compile(r"[_*].|\[[A-Za-z]+\d*\]")
CURRENCY = re.compile(r"\[\$([^\]-]*)[^\]]*\]")  # such as [$€-407]
WORDS = r'(?:"[^"]*"|\\.|[^0#?.,@/"\\A-Za-z\[])*'
PLAIN_FORMAT = re.compile(
    rf"(?P<before>{WORDS})(?P<whole>[#0]+(?:,[#0]+)*)(?:\.(?P<decimals>0{{1,30}}))?(?P<after>{WORDS})"
)
QUOTED_OR_ESCAPED = re.compile(r'"([^"]*)"|\\(.)')


def as_shown(number: float, number_format: str) -> str:
    """Writes a number in its cell's format. One that is not understood, such as a fraction, gives the number itself."""
    value = Decimal(number if isinstance(number, int) else f"{number:.{SHOWN_DIGITS}g}")
    parts = parse_format(number_format)
    if not parts or not value.is_finite():
        return f"{value:f}"
    before, after = unquoted(parts["before"]), unquoted(parts["after"])
    if "%" in QUOTED_OR_ESCAPED.sub("", parts["before"] + parts["after"]):
        value *= 100
    last_place = Decimal(1).scaleb(-len(parts["decimals"] or ""))
    rounded = value.quantize(last_place, ROUND_HALF_UP, EXACT)
    # A bare 1,234 would be taken for a decimal comma further on.
    grouping = "," if "," in parts["whole"] and (before.strip() or after.strip()) else ""
    whole, point, decimals = f"{abs(rounded):{grouping}f}".partition(".")
    sign = "-" if rounded < 0 else ""
    padded = whole.zfill(parts["whole"].count("0"))
    return f"{sign}{before}{padded}{point}{decimals}{after}".strip()


@lru_cache(maxsize=256)
def parse_format(number_format: str) -> re.Match[str] | None:
    for_positives = number_format[:255].partition(";")[0]
    return PLAIN_FORMAT.fullmatch(PADDING_OR_COLOUR.sub("", CURRENCY.sub(r'"\1"', for_positives)))


def unquoted(words: str) -> str:
    return QUOTED_OR_ESCAPED.sub(r"\1\2", words)
