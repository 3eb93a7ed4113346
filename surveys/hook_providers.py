"""What fieldwork does when a study opens, changes or is exported."""

from annotation.models import Study
from annotation.spec import StudySpec
from surveys.allocation.items_in_field import field_items
from surveys.checks.apply_checks import moves_under, reapply_checks
from surveys.flow.entry import update_raters_under_way
from surveys.panel.sharing import share_out
from surveys.privacy.erasure import erase_due_identifiers
from surveys.privacy.restored_copies import follow_departures
from surveys.review.funnel import funnel_of


def on_opening(study: Study) -> None:
    field_items(study)


def on_proposal(study: Study, spec: StudySpec) -> list[str]:
    if study.spec.is_panel:
        return []
    return [str(move) for move in moves_under(study, spec.checks)]


def on_amendment(study: Study, actor: str) -> None:
    if study.state != Study.State.DRAFT:
        field_items(study)
    update_raters_under_way(study)
    if study.spec.is_panel:  # where no rule excludes anyone
        share_out(study)
    else:
        reapply_checks(study, actor=f"quality checks, as changed by {actor}")
    erase_due_identifiers(study)


def on_restore(study: Study, actor: str) -> None:
    follow_departures(study, actor=actor)


def on_export(study: Study) -> None:
    erase_due_identifiers(study)


def on_report(study: Study) -> str:
    return funnel_of(study).paragraph
