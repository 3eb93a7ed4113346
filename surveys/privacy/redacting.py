"""Takes a person's words out of what reviewers wrote, when that person leaves."""

import re
from collections.abc import Iterable, Iterator

from django.db.models import Q, QuerySet

from annotation.limits import NAME_CHARACTERS
from annotation.models import Adjudication, AuditEntry, ImportRecord, Respondent, Study
from surveys.adjudication.rulings import log_line
from surveys.models import AnswerVersion, Decision, Panelist, Participant

REDACTED = "[erased]"
SHORTEST_QUOTE = 6  # anything shorter, such as "no", is in a reason by chance
QUOTED_WORDS = 3  # this many in a row from an answer are a quote
WORD = re.compile(r"\w+")


class Redactor:
    """Finds a person's ids, and whatever could be quoted from their answers, however it is spaced or punctuated.

    `name_parts` are single words, such as "Will", which count only where they are not in lower case.
    """

    def __init__(self, ids: Iterable[str], answers: Iterable[str], name_parts: Iterable[str] = ()) -> None:
        self._name_parts = {part.casefold() for part in name_parts}
        self._phrases = set(map(words_of, ids))
        for words in map(words_of, answers):
            starts = range(max(1, len(words) - QUOTED_WORDS + 1))
            self._phrases.update(words[start : start + QUOTED_WORDS] for start in starts)
        self._sizes = set(map(len, self._phrases))

    def redact(self, text: str) -> str:
        """The text, with each run of words that quotes the person replaced."""
        words = words_of(text)
        spans = [word.span() for word in WORD.finditer(text)]
        capitalised = (index for index, word in enumerate(WORD.findall(text)) if not word.islower())
        quoted = {index for index in capitalised if words[index] in self._name_parts}
        for size in self._sizes:
            for start in range(len(words) - size + 1):
                if words[start : start + size] in self._phrases:
                    quoted.update(range(start, start + size))
        firsts = sorted(index for index in quoted if index - 1 not in quoted)
        lasts = sorted(index for index in quoted if index + 1 not in quoted)
        for first, last in reversed(list(zip(firsts, lasts, strict=True))):
            text = text[: spans[first][0]] + REDACTED + text[spans[last][1] :]
        return text


def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in WORD.findall(text))


def forget_notes_on(respondent: Respondent, ids: list[str]) -> None:
    """Blanks the log's notes on them. Call it while their answers are still stored.

    Any other note stays, but one that was written about them too, or that names them, loses their ids and what
    they typed.
    """
    own_notes = set(respondent.audit_entries.exclude(detail="").values_list("detail", flat=True))
    AuditEntry.objects.blank(respondent)
    ids = [name for name in ids if len(name) >= SHORTEST_QUOTE]
    if rulings := rulings_concerning(respondent, ids):
        redact_rulings(rulings, Redactor(ids, typed_answers(respondent)))
    log = AuditEntry.objects.filter(study=respondent.study_id)
    related = log.filter(detail__in=own_notes)
    for name in (respondent.label, *ids):
        related |= log.filter(detail__icontains=name)
    entries = list(related.select_related("respondent"))
    if not entries:
        return
    redactor = Redactor(ids, typed_answers(respondent))
    redact_notes(entries, redactor)
    for record in ImportRecord.objects.filter(study=respondent.study_id):  # a file can be named after its rater
        record.file_name = redactor.redact(record.file_name)[:NAME_CHARACTERS]
        record.save(update_fields=["file_name"])


def forget_names(study: Study, panelists: QuerySet[Panelist]) -> None:
    """Takes these panelists' names out of all that reviewers wrote, who know them and may write just "Ada".

    A part of a name that someone else on the panel has too is left where it stands alone.
    """
    names = list(panelists.exclude(name="").values_list("name", flat=True))
    if not names:
        return
    others = study.panelists.exclude(pk__in=panelists).values_list("name", flat=True)
    parts = set(words_of(" ".join(names))) - set(words_of(" ".join(others)))
    whole_names = [name for name in names if len(words_of(name)) > 1]
    redactor = Redactor(whole_names, [], [part for part in parts if len(part) > 1 and not part.isdigit()])
    redact_rulings(study.adjudications.select_related("item"), redactor)
    on_people = study.audit_entries.exclude(respondent=None).exclude(actor=Participant.ACTOR)
    redact_notes(on_people.select_related("respondent"), redactor)


def redact_notes(entries: Iterable[AuditEntry], redactor: Redactor) -> None:
    for entry in entries:
        detail = redactor.redact(entry.detail)
        if detail != entry.detail:
            AuditEntry.objects.reword(entry, detail)
            if entry.respondent:
                redact_reasons(entry.respondent, redactor)


def rulings_concerning(respondent: Respondent, ids: list[str]) -> list[Adjudication]:
    """Those on their items, and any that names them."""
    concerns_them = Q(item__in=respondent.responses.values("item"))
    for name in (respondent.label, *ids):
        concerns_them |= Q(reason__icontains=name)
    return list(respondent.study.adjudications.filter(concerns_them).select_related("item"))


def redact_rulings(rulings: Iterable[Adjudication], redactor: Redactor) -> None:
    """Redacts their reasons, in the log too. The references stay."""
    for ruling in rulings:
        reason, entries = redactor.redact(ruling.reason), ruling.study.audit_entries.filter(detail=log_line(ruling))
        if reason != ruling.reason:
            ruling.reason = reason
            ruling.save(update_fields=["reason"])
            for entry in entries:
                AuditEntry.objects.reword(entry, log_line(ruling))


def typed_answers(respondent: Respondent) -> Iterator[str]:
    study = respondent.study
    sheets = [(study.demographics, respondent.demographics)]
    for rows in (respondent.responses.all(), AnswerVersion.objects.filter(response__respondent=respondent)):
        sheets += [(study.instrument, answers) for answers in rows.values_list("answers", flat=True)]
    for instrument, answers in sheets:
        for key, variable in instrument.variables.items():
            text = str(answers.get(key) or "").strip()
            if variable.is_text and len(text) >= SHORTEST_QUOTE:
                yield text


def redact_reasons(other: Respondent, redactor: Redactor) -> None:
    """Redacts the reasons for another's standing, and for the earlier ones that an undo would bring back."""

    def redacted(reasons: list[dict[str, str]]) -> list[dict[str, str]]:
        return [reason | {"detail": redactor.redact(reason["detail"])} for reason in reasons]

    other.reasons = redacted(other.reasons)
    other.save(update_fields=["reasons"])
    for decision in Decision.objects.filter(respondent=other):
        decision.before["reasons"] = redacted(decision.before["reasons"])
        decision.save(update_fields=["before"])
