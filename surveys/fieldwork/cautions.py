"""What a researcher should hear about their fieldwork while there is still time to act."""

from collections.abc import Iterator
from datetime import date, timedelta

from annotation.errors import counted, quote
from annotation.models import Study
from surveys.allocation.coverage import Coverage, often_skipped
from surveys.allocation.forecast import raters_needed
from surveys.allocation.items_in_field import cohorts_of
from surveys.fieldwork.pace import Fieldwork
from surveys.flow.languages import has_interface
from surveys.panel.roster import shortage_warning
from surveys.recruitment.payments import to_pay

ENOUGH_FINISHERS = 10  # to say anything about their times
NOTICE_OF_DELETION = timedelta(days=14)


def cautions(study: Study, coverages: list[Coverage], fieldwork: Fieldwork) -> Iterator[str]:
    if study.is_simulation:
        return
    yield from about_thin_ratings(study, [covered for covered in coverages if covered.cohort in cohorts_of(study)])
    skipped = often_skipped(study).count()
    if skipped:
        yield f"Raters often skip {counted(skipped, 'item')}. You can retire an item under Fieldwork."
    if len(fieldwork.seconds) >= ENOUGH_FINISHERS:
        yield from about_times(study, fieldwork)
    yield from about_deletion(study, fieldwork.now.date())
    for language in study.spec.languages:
        if not has_interface(language):
            yield f"Buttons and messages have no {quote(language)} translation, so raters see them in English."


def about_thin_ratings(study: Study, coverages: list[Coverage]) -> Iterator[str]:
    spec = study.spec
    consequence = "An item with one rating adds nothing to the figures on agreement."
    if spec.is_panel and study.panelists.exists():
        yield from filter(None, [shortage_warning(study)])
    if spec.ratings_per_item < 2:
        yield f"Items will not reach two ratings, because ratings_per_item is 1. {consequence}"
        return
    if spec.planned_raters is not None and spec.planned_raters < 2:
        yield f"Items will not reach two ratings with one planned rater. {consequence}"
    for covered in coverages:
        short = covered.items_under(2)
        whose = f" from {covered.cohort}" if covered.cohort else ""
        if short and study.state == Study.State.CLOSED:
            yield f"{counted(short, 'item')} did not reach two ratings{whose}. {consequence}"
        elif short and spec.planned_raters is None and not spec.is_panel:
            raters = raters_needed(study, covered.cohort, target=2)
            yield (
                f"{counted(short, 'item')} will not reach two ratings unless {counted(raters, 'more rater')}{whose} "
                "take part. If you will have fewer, set planned_raters, so that fewer items are rated fully."
            )


def about_times(study: Study, fieldwork: Fieldwork) -> Iterator[str]:
    pay, sign = fieldwork.hourly_pay, fieldwork.currency_sign
    if pay is not None and pay < fieldwork.least_hourly_pay:
        floor = f"{sign}{fieldwork.least_hourly_pay}"
        yield f"At the median time the reward comes to {sign}{pay} an hour, under Prolific’s minimum of {floor}."
    quickest = min(fieldwork.seconds)
    nobody = f"none of the latest {fieldwork.latest:,} raters" if fieldwork.latest else "nobody"
    for check in study.spec.checks:
        reason = check.why_too_lax(quickest)
        if reason:
            yield f"The check {quote(check.key)} has caught {nobody}: {reason}."


def about_deletion(study: Study, today: date) -> Iterator[str]:
    due = study.spec.delete_identifiers_on
    if not (due and today < due <= today + NOTICE_OF_DELETION):
        return
    owed = to_pay(study).exclude(external_id="").count()
    if owed:
        yield f"Identifiers are deleted on {due}. Pay {counted(owed, 'rater')} before then, as you cannot afterwards."
