"""Adds ratings that were collected elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from django.db import transaction

from annotation.batches import in_batches
from annotation.errors import BystanderError, Fault, FaultyFileError, quote
from annotation.files.ratings import RatingsFile, read_ratings
from annotation.models import AuditEntry, Respondent, Response, Study
from annotation.ratings import HUMAN, Rating
from annotation.sources import as_ratings


def import_ratings(study: Study, path: Path, *, actor: str) -> tuple[int, int]:
    """How many responses were added, and how many were already there. A faulty file adds none."""
    file = read_ratings(path, study.instrument, dict(study.items.values_list("key", "scenario")))
    refuse_mixing(study, file)
    fresh, problems = sift(study, file.ratings)
    if problems:
        raise FaultyFileError(*(Fault(str(path), None, problem) for problem in problems))
    store_ratings(study, fresh)
    include_imported(study, {rating.respondent for rating in file.ratings})
    if fresh:
        detail = f"{len(fresh)} responses from {path.name}"
        AuditEntry.objects.create(study=study, actor=actor, action="imported", detail=detail)
    return len(fresh), len(file.ratings) - len(fresh)


def refuse_mixing(study: Study, file: RatingsFile) -> None:
    if file.is_simulation and not study.is_simulation:
        raise BystanderError("This file holds simulated ratings, which cannot go into a real study.")
    if study.is_simulation and any(rating.kind == HUMAN for rating in file.ratings):
        raise BystanderError("This study is a simulation, so it cannot take real people's ratings.")


def sift(study: Study, ratings: Sequence[Rating]) -> tuple[list[Rating], list[str]]:
    """The ratings that are new, and the ways in which others contradict what is stored."""
    known = {respondent.label: respondent for respondent in study.respondents.all()}
    wanted = {(rating.respondent, rating.item, rating.sample) for rating in ratings if rating.respondent in known}
    stored = {
        key: {name: value for name, value in rating.answers.items() if value is not None}
        for rating in as_ratings(Response.objects.filter(respondent__study=study))
        if (key := (rating.respondent, rating.item, rating.sample)) in wanted
    }
    fresh, problems = [], []
    for rating in ratings:
        respondent, name = known.get(rating.respondent), quote(rating.respondent)
        answers = stored.get((rating.respondent, rating.item, rating.sample))
        if respondent and (respondent.kind != rating.kind or (answers is None and not respondent.is_imported)):
            problems.append(f"{name} is already the name of another respondent in this study.")
        elif answers is None:
            fresh.append(rating)
        elif not rating.answers.items() <= answers.items():
            problems.append(
                f"{name} already has different answers for item {quote(rating.item)}. "
                "A stored response cannot be changed or added to."
            )
    return fresh, problems


def store_ratings(study: Study, ratings: Sequence[Rating]) -> None:
    """New respondents stay pending, and so out of every result, until `include_imported`."""
    item_ids = dict(study.items.values_list("key", "pk"))
    for batch in in_batches(ratings):
        kinds = {rating.respondent: rating.kind for rating in batch}
        with transaction.atomic():
            newcomers = [
                Respondent(study=study, label=name, kind=kind, is_imported=True) for name, kind in kinds.items()
            ]
            Respondent.objects.bulk_create(newcomers, ignore_conflicts=True)
            ids = dict(study.respondents.filter(label__in=kinds).values_list("label", "pk"))
            responses = [
                Response(respondent_id=ids[r.respondent], item_id=item_ids[r.item], sample=r.sample, answers=r.answers)
                for r in batch
            ]
            Response.objects.bulk_create(responses, ignore_conflicts=True)


@transaction.atomic
def include_imported(study: Study, labels: set[str]) -> None:
    waiting = study.respondents.filter(is_imported=True, standing=Respondent.Standing.PENDING)
    ids = [pk for pk, label in waiting.values_list("pk", "label") if label in labels]
    for batch in in_batches(ids):
        waiting.filter(pk__in=batch).update(standing=Respondent.Standing.INCLUDED)
