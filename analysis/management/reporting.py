"""What `report` and `compare` share."""

import gc
from pathlib import Path

from django.core.management import CommandParser

from analysis.report.building import Report
from annotation.management.base import number_between


def add_report_arguments(parser: CommandParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--alt-test-epsilon",
        type=number_between(0, 1, float),
        metavar="E",
        help="add the alternative annotator test, with this allowance for the model (0.1 to 0.2 is usual)",
    )
    cohorts = parser.add_mutually_exclusive_group()
    cohorts.add_argument("--baseline", default="", metavar="COHORT", help="the cohort to compare the rest with")
    cohorts.add_argument("--pool-cohorts", action="store_true", help="count all cohorts together as one source")


def write_report(report: Report, out: Path) -> str:
    """Write the report's files, and return what to tell the user."""
    report.uses_second_core = True
    gc.set_threshold(100_000)  # it makes many small objects and no cycles
    report.write(out)
    wrote = f"Wrote {out / 'report.html'}, {out / 'results.csv'} and the charts in {out / 'charts'}"
    return "\n".join([wrote, *report.caveats])
