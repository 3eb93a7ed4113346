from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.utils import timezone

from annotation.errors import BystanderError, counted, quote
from annotation.files.atomic_writes import replacing
from annotation.management.base import ACTOR, BystanderCommand, number_between
from annotation.models import Study
from annotation.studies.amendments import amendment_of_settings
from annotation.studies.lifecycle import find_study
from surveys.allocation.coverage import Coverage, balance, coverage, often_skipped, rated_cohorts
from surveys.allocation.items_in_field import set_retired
from surveys.fieldwork.cautions import cautions
from surveys.fieldwork.pace import fieldwork_of
from surveys.questionnaire import questionnaire_html
from surveys.review.funnel import funnel_of


class Command(BystanderCommand):
    help = "See how a study is filling, plan its raters, retire an item, or print its questionnaire."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--planned-raters", type=number_between(1, 10_000_000), metavar="N")
        parser.add_argument("--retire", action="append", default=[], metavar="ITEM", help="give it to no new rater")
        parser.add_argument("--bring-back", action="append", default=[], metavar="ITEM")
        parser.add_argument("--questionnaire", type=Path, metavar="FILE", help="write all that raters see, as HTML")

    def handle(self, *, slug: str, planned_raters: int | None, questionnaire: Path | None, **options: Any) -> None:
        study = find_study(slug)
        retiring = dict.fromkeys(options["retire"], True) | dict.fromkeys(options["bring_back"], False)
        items = study.items.filter(key__in=retiring)
        unknown = retiring.keys() - {item.key for item in items}
        if unknown:
            raise BystanderError(f"The study {quote(slug)} has no item {quote(min(unknown))}.")
        for item in items:
            set_retired(item, retiring[item.key], actor=ACTOR)
        if planned_raters:
            amendment_of_settings(study, planned_raters=planned_raters).apply(actor=ACTOR)
        if questionnaire:
            with replacing(questionnaire) as file:
                file.write(questionnaire_html(study))
            self.stderr.write(f"Wrote {questionnaire}", style_func=str)
        else:
            self.stdout.write("\n".join(filter(None, self.summary(study))))

    def summary(self, study: Study) -> list[str]:
        coverages = [coverage(study, cohort) for cohort in rated_cohorts(study)]
        work = fieldwork_of(study, timezone.now())
        lines = [f"{study} is {study.state}." + (" It is a simulation." if study.is_simulation else "")]
        lines += map(describe_coverage, coverages)
        for covered in coverages:
            lines += describe_conditions(study, covered.cohort)
        lines.append(f"Under way: {work.under_way:,}. Finished in the last hour: {work.finished_in_last_hour:,}.")
        if work.median_minutes is not None:
            pay = f", which pays {work.currency_sign}{work.hourly_pay} an hour" if work.hourly_pay else ""
            lines.append(f"Median time: {work.median_minutes:.1f} minutes{pay}.")
        for page in work.pages:
            if page.dropped:
                lines.append(f"Stopped on {page.name}: {page.dropped:,} of {page.reached:,}.")
        lines += [f"Often skipped: {item}" for item in often_skipped(study)]
        lines.append(funnel_of(study).paragraph)
        lines += [f"Warning: {text}" for text in cautions(study, coverages, work)]
        return lines


def describe_conditions(study: Study, cohort: str) -> list[str]:
    whose = f" in {cohort}" if cohort else ""
    return [
        f"Condition {one.label}{whose}: {one.included:,} included, {one.under_way:,} under way, "
        f"{one.raters_needed:,} more needed."
        for one in balance(study, cohort, timezone.now())
    ]


def describe_coverage(covered: Coverage) -> str:
    whose = f"{covered.cohort}: " if covered.cohort else ""
    items, ratings = counted(covered.items, "item"), counted(covered.target, "rating")
    full = f"{covered.items_complete:,} of {items} have their {ratings}"
    needed = f" Raters still needed: {covered.raters_needed:,}." if covered.raters_needed else ""
    remarks = f" ({covered.remarks})" if covered.remarks else ""
    return f"{whose}{full}.{needed} Ratings in all: {covered.ratings:,}{remarks}."
