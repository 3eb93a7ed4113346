"""The table of every version of a panel's answers."""

from django.db.models import Exists, OuterRef

from annotation.exports.answer_tables import timestamp
from annotation.exports.tables import Export
from annotation.files.tables.safe_csv import Rows
from annotation.models import Study
from surveys.models import AnswerVersion

HISTORY_COLUMNS = {
    "respondent": "The person's pseudonym.",
    "item": "The item's id.",
    "question": "The variable's key. One that was not shown has no row.",
    "value": "The answer. Empty if it was left blank.",
    "version": "1 for their first answers to the item, and one more for each change.",
    "latest": "Whether this is the version that the other tables hold.",
    "saved_at": "When it was stored, in UTC.",
    "seconds": "Time on the item's page for this version, measured on the server.",
    "standing": "Whether the rater's answers count: included or excluded.",
}


def history_rows(study: Study) -> Rows:
    yield tuple(HISTORY_COLUMNS)
    later = AnswerVersion.objects.filter(response=OuterRef("response"), number__gt=OuterRef("number"))
    versions = AnswerVersion.objects.filter(response__respondent__study=study, response__respondent__has_left=False)
    rows = (
        versions.annotate(is_replaced=Exists(later))
        .order_by("response__respondent_id", "response__item_id", "number")
        .values_list(
            *("response__respondent__label", "response__item__key", "answers", "number", "is_replaced"),
            *("saved_at", "seconds", "response__respondent__standing"),
        )
    )
    for label, item, answers, number, is_replaced, saved_at, seconds, standing in rows.iterator():
        about = (number, "false" if is_replaced else "true", timestamp(saved_at), seconds, standing)
        for key in study.instrument.variables:
            if key in answers:
                yield (label, item, key, answers[key], *about)


HISTORY = Export(history_rows, columns=HISTORY_COLUMNS, description="Each version of each answer of a panel's raters.")
