"""The tables of rulings, and of each rater's agreement with the rest."""

from annotation.exports.answer_tables import timestamp
from annotation.exports.tables import Export
from annotation.files.tables.safe_csv import Rows
from annotation.models import Study
from annotation.respondents.references import rulings_in_force
from surveys.adjudication.rater_agreement import agreement_of_raters

REFERENCE_COLUMNS = {
    "item": "The item's id.",
    "question": "The variable's key.",
    "value": "What the reviewer ruled to be right.",
    "status": "current for the reference; replaced if a later ruling is; or undone.",
    "reason": "What the reviewer wrote.",
    "reviewer": "Their account, or the command line.",
    "decided_at": "When, in UTC.",
    "undone_by": "Who undid it, if anyone did.",
    "undone_at": "When, in UTC.",
}
AGREEMENT_COLUMNS = {
    "respondent": "The person's pseudonym.",
    "shared_items": "How many of their items someone else rated too.",
    "agreement": "The share of the pairs of their answer and another's, to one question on one item, that are equal.",
    "number_gap": "For numbers, the mean gap in such a pair, as a share of the question's range.",
}


def reference_rows(study: Study) -> Rows:
    yield tuple(REFERENCE_COLUMNS)
    current = set(rulings_in_force(study).values_list("pk", flat=True))
    rulings = study.adjudications.select_related("item").defer("item__text", "item__columns")
    for ruling in rulings.order_by("item__position", "pk").iterator():
        status = "undone" if ruling.undone_at else "current" if ruling.pk in current else "replaced"
        decided = (ruling.reason, ruling.actor, timestamp(ruling.created_at))
        for key, value in sorted(ruling.answers.items()):
            yield (ruling.item.key, key, value, status, *decided, ruling.undone_by, timestamp(ruling.undone_at))


def agreement_rows(study: Study) -> Rows:
    yield tuple(AGREEMENT_COLUMNS)
    for rater in agreement_of_raters(study):
        yield rater.label, rater.shared_items, rater.same.value, rater.gap.value


REFERENCES = Export(
    reference_rows, columns=REFERENCE_COLUMNS, description="A reviewer's ruling on one variable of one item."
)
AGREEMENT = Export(agreement_rows, columns=AGREEMENT_COLUMNS, description="How far one rater agrees with the rest.")
