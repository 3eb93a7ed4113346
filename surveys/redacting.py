"""Takes a person's words out of what reviewers wrote, when that person leaves."""

import re
from collections.abc import Iterator

from annotation.limits import NAME_CHARACTERS
from annotation.models import AuditEntry, ImportRecord, Respondent
from surveys.models import Decision

REDACTED = "[erased]"
SHORTEST_QUOTE = 6  # anything shorter, such as "no", is in a reason by chance


def forget_notes_on(respondent: Respondent, ids: list[str]) -> None:
    """Blanks the log's notes on them. Call it while their answers are still stored.

    Any other note stays, but one that was written about them too, or that names them, loses their ids and what
    they typed.
    """
    own_notes = set(respondent.audit_entries.exclude(detail="").values_list("detail", flat=True))
    AuditEntry.objects.blank(respondent)
    ids = [one for one in ids if len(one) >= SHORTEST_QUOTE]
    log = AuditEntry.objects.filter(study=respondent.study_id)
    related = log.filter(detail__in=own_notes)
    for name in (respondent.label, *ids):
        related |= log.filter(detail__icontains=name)
    entries = list(related.select_related("respondent"))
    quotes = sorted({*ids, *typed_answers(respondent)}, key=len, reverse=True) if entries else []
    if not quotes:
        return
    pattern = re.compile("|".join(rf"(?<!\w){re.escape(quote)}(?!\w)" for quote in quotes), re.IGNORECASE)
    for entry in entries:
        if pattern.search(entry.detail):
            AuditEntry.objects.reword(entry, pattern.sub(REDACTED, entry.detail))
            if entry.respondent:
                redact_reasons(entry.respondent, pattern)
    for record in ImportRecord.objects.filter(study=respondent.study_id):  # a file can be named after its rater
        record.file_name = pattern.sub(REDACTED, record.file_name)[:NAME_CHARACTERS]
        record.save(update_fields=["file_name"])


def typed_answers(respondent: Respondent) -> Iterator[str]:
    study = respondent.study
    sheets = [(study.demographics, respondent.demographics)]
    sheets += [(study.instrument, answers) for answers in respondent.responses.values_list("answers", flat=True)]
    for instrument, answers in sheets:
        for key, variable in instrument.variables.items():
            text = str(answers.get(key) or "").strip()
            if not variable.options and len(text) >= SHORTEST_QUOTE:
                yield text


def redact_reasons(other: Respondent, pattern: re.Pattern[str]) -> None:
    """In their standing, and in the earlier ones that an undo would bring back."""

    def redacted(reasons: list[dict[str, str]]) -> list[dict[str, str]]:
        return [reason | {"detail": pattern.sub(REDACTED, reason["detail"])} for reason in reasons]

    other.reasons = redacted(other.reasons)
    other.save(update_fields=["reasons"])
    for decision in Decision.objects.filter(respondent=other):
        decision.before["reasons"] = redacted(decision.before["reasons"])
        decision.save(update_fields=["before"])
