"""What `plan` and `diff` share: the flags that narrow a study, and a plain table."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.management import CommandParser

from analysis.planning.focus import Focus

SIMULATED = "Simulated data: no real person gave these answers."


def add_focus_arguments(parser: CommandParser, *, measure_help: str) -> None:
    parser.add_argument("--measure", default="", metavar="KEY", help=measure_help)
    parser.add_argument("--question", action="append", default=[], metavar="KEY", help="only this one; may be repeated")
    parser.add_argument(
        "--cohort", action="append", default=[], metavar="NAME", help="in place of the baseline; repeat it to pool"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")


def focus_from(options: Mapping[str, Any]) -> Focus:
    return Focus(options["measure"], tuple(options["question"]), tuple(options["cohort"]))


def aligned_table(rows: Sequence[Sequence[str]], *, text_columns: Sequence[int] = ()) -> list[str]:
    """A table as lines that are never wrapped or cut, as they are often read in a CI log."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.ljust if column in text_columns else str.rjust for column in range(len(widths))]
    lines = []
    for row in rows:
        cells = [align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines
