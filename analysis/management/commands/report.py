from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.management.reporting import add_report_arguments, write_report
from analysis.report.building import study_report
from analysis.report.choices import Choices
from analysis.results.computing import getting_ready
from analysis.results.parallel import collect_seldom
from annotation.management.base import BystanderCommand
from annotation.respondents.queries import included_responses
from annotation.studies.lifecycle import find_study


class Command(BystanderCommand):
    help = "Compare a study's people and models. Writes report.html, results.csv and each chart as SVG."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        add_report_arguments(parser)
        parser.add_argument(
            "--with",
            action="append",
            default=[],
            dest="others",
            metavar="SLUG",
            help="add another study's people as a cohort, on the items whose ids match (may be repeated)",
        )

    def handle(self, *, slug: str, out: Path, others: list[str], **options: Any) -> None:
        other_studies = [find_study(other) for other in dict.fromkeys(others)]
        choices = Choices(options["baseline"], options["pool_cohorts"], other_studies)
        study = find_study(slug)
        collect_seldom()
        with getting_ready(included_responses(study).count() * len(study.instrument.variables)):
            report = study_report(study, choices, options["alt_test_epsilon"], self.warn)
            self.stdout.write(write_report(report, out))
