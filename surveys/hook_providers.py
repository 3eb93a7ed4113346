"""What fieldwork does when a study opens, changes or is exported."""

from typing import Any

from django.dispatch import receiver

from annotation.hooks import amendment_proposed, data_leaving, study_amended, study_opening, study_restored
from annotation.models import Study
from annotation.respondents.queries import describe_funnel
from annotation.spec import StudySpec
from surveys.allocation.item_selection import field_items
from surveys.checks.apply_checks import judge_again, moves_under
from surveys.flow.entry import follow_settings
from surveys.privacy.erasure import erase_due_identifiers
from surveys.privacy.restored_copies import follow_departures
from surveys.review.funnel import funnel_of


@receiver(study_opening)
def on_opening(study: Study, **_: Any) -> None:
    field_items(study)


@receiver(amendment_proposed)
def on_proposal(study: Study, spec: StudySpec, **_: Any) -> list[str]:
    return [str(move) for move in moves_under(study, spec.checks)]


@receiver(study_amended)
def on_amendment(study: Study, actor: str, **_: Any) -> None:
    if study.state != Study.State.DRAFT:
        field_items(study)
    follow_settings(study)
    judge_again(study, actor=f"quality checks, as changed by {actor}")
    erase_due_identifiers(study)


@receiver(study_restored)
def on_restore(study: Study, actor: str, **_: Any) -> None:
    follow_departures(study, actor=actor)


@receiver(data_leaving)
def on_export(study: Study, **_: Any) -> None:
    erase_due_identifiers(study)


@receiver(describe_funnel)
def on_report(study: Study, **_: Any) -> str:
    return funnel_of(study).paragraph
