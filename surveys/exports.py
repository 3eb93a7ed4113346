"""The participants table."""

from datetime import datetime
from functools import partial

from annotation.exports import Export
from annotation.files.csv_out import Rows
from annotation.models import Study
from annotation.sources import people
from surveys.models import Participant

IDENTIFIERS = ("external_id", "submission_id")


def participant_rows(study: Study, identifiers: tuple[str, ...] = ()) -> Rows:
    demographics = list(study.demographics.variables)
    yield (
        *("respondent", "standing", "reasons", *identifiers, "consented_at", "finished_at"),
        *(f"demographics.{key}" for key in demographics),
    )
    for respondent in people(study).select_related("participant").order_by("pk").iterator():
        participant = getattr(respondent, "participant", Participant())  # imported raters have none
        yield (
            *(respondent.label, respondent.standing, respondent.reasons_text),
            *(getattr(participant, name) for name in identifiers),
            *(timestamp(participant.consented_at), timestamp(participant.finished_at)),
            *(respondent.demographics.get(key) for key in demographics),
        )


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


PARTICIPANTS = Export(participant_rows, partial(participant_rows, identifiers=IDENTIFIERS))
