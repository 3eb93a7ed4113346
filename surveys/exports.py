"""The participants table, and the table of their pages."""

from functools import partial

from django.utils import timezone

from annotation.exports.answer_tables import score_cells, timestamp
from annotation.exports.tables import Export
from annotation.files.tables.safe_csv import Rows
from annotation.models import Respondent, Study
from annotation.respondents.queries import people
from annotation.respondents.scored_scales import scored_scales
from surveys.allocation.conditions import conditions_of_raters
from surveys.fieldwork.pace import page_names
from surveys.fieldwork.progress import participants, people_with_progress
from surveys.models import Participant

PLATFORM_IDS = ("external_id", "submission_id")
IDENTIFIERS = (*PLATFORM_IDS, "name")
PARTICIPANT_COLUMNS = {
    "respondent": "The person's pseudonym.",
    "standing": "Whether their answers count: included, excluded, or pending while unfinished.",
    "reasons": "What a check found, or what a reviewer wrote.",
    "external_id": "Their id on the recruitment platform.",
    "submission_id": "The platform's id for this attempt.",
    "consented_at": "When they consented, in UTC.",
    "finished_at": "When they sent the last page, in UTC.",
    "seconds": "The time between those two.",
    "late": "Whether they finished after the study's time limit.",
    "outcome": "How the survey ended for them; empty if it has not.",
    "flagged": "Whether a check asks for a review that has not yet happened.",
    "payment": "unpaid, paid or withheld. It is separate from their standing.",
    "cohort": "The named group that they belong to, if any.",
    "language": "The language that they answered in.",
    "consent_wording": "The consent page as they saw it.",
    "progress": "Their outcome, or else under_way, unfinished (out of time) or returned. Empty for an imported rater.",
    "condition": "The level of each factor under `between` that they met.",
    "name": "The name under which they were invited to the panel.",
}
PAGE_COLUMNS = {
    "respondent": "The person's pseudonym.",
    "step": "1 for their first page after consent.",
    "page": "What the page was.",
    "item": "The id of its item, or the key of its gold check.",
    "seconds": "Time on the page, on the server's clock. Empty for the page on which they stopped.",
    "replaced": "Whether they skipped it, or had to try it again.",
}


def participant_rows(study: Study, identifiers: tuple[str, ...] = ()) -> Rows:
    """A row for each person. Someone who withdrew or returned has no demographics and no time taken."""
    applies = {"condition": bool(study.spec.between), "name": study.spec.is_panel}
    columns = [name for name in PARTICIPANT_COLUMNS if name in identifiers or name not in IDENTIFIERS]
    columns = [name for name in columns if applies.get(name, True)]
    names, conditions = dict(study.panelists.values_list("participant", "name")), conditions_of_raters(study)
    demographics = demographic_keys(study)
    scales = scored_scales(study.spec.scales, study.demographics)
    yield (*columns, *(f"demographics.{key}" for key in [*demographics, *(scale.key for scale in scales)]))
    everyone = people_with_progress(study, timezone.now()).select_related("participant").order_by("pk")
    for respondent in everyone.iterator():
        cells = participant_cells(study, respondent)
        cells["progress"] = respondent.progress
        cells |= {"condition": conditions.get(respondent.pk), "name": names.get(respondent.pk)}
        answers = {} if respondent.has_left else respondent.demographics
        yield (*map(cells.get, columns), *map(answers.get, demographics), *score_cells(answers, scales))


def demographic_keys(study: Study) -> list[str]:
    """The study's own, and then any others that are stored, such as Prolific's."""
    own = list(study.demographics.variables)
    stored: set[str] = set()
    for answers in people(study).filter(has_left=False).values_list("demographics", flat=True).iterator():
        stored.update(answers)
    return own + sorted(stored - set(own))


def participant_cells(study: Study, respondent: Respondent) -> dict[str, str | float | None]:
    cells: dict[str, str | float | None] = {
        "respondent": respondent.label,
        "standing": respondent.standing,
        "reasons": respondent.reasons_text,
        "flagged": yes_or_no(respondent.is_flagged),
        "cohort": respondent.cohort,
    }
    participant: Participant | None = getattr(respondent, "participant", None)  # imported raters have none
    if participant is None:
        return cells
    participant.study = study
    copied = (*PLATFORM_IDS, "outcome", "payment", "language", "consent_wording")
    cells |= {name: getattr(participant, name) for name in copied}
    cells["consented_at"] = timestamp(participant.consented_at)
    if respondent.has_left:
        return cells
    seconds = participant.seconds_taken
    return cells | {
        "finished_at": timestamp(participant.finished_at),
        "seconds": seconds and round(seconds, 1),
        "late": yes_or_no(participant.is_late),
    }


def page_rows(study: Study) -> Rows:
    yield tuple(PAGE_COLUMNS)
    keys = dict(study.items.values_list("position", "key"))
    stayed = participants(study).filter(respondent__has_left=False).order_by("pk")
    rows = stayed.values_list("respondent__label", "pages", "steps_done", "outcome")
    for label, pages, done, outcome in rows.iterator():
        seen = pages[:done] if outcome else pages[: done + 1]  # someone under way is on the next page
        for step, (name, page) in enumerate(zip(page_names(study, seen), seen, strict=True), start=1):
            item = page.get("gold") or keys.get(page.get("item"))
            yield label, step, name, item, page.get("seconds"), yes_or_no(page.get("is_replaced", False))


def yes_or_no(fact: bool) -> str:
    return "true" if fact else "false"


PARTICIPANTS = Export(
    participant_rows,
    partial(participant_rows, identifiers=IDENTIFIERS),
    PARTICIPANT_COLUMNS,
    "Someone who consented, or whose ratings were imported.",
)
PAGES = Export(page_rows, columns=PAGE_COLUMNS, description="A page that a participant was shown.")
