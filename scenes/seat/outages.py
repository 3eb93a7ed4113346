"""While a seat's chats cannot be played, it takes nobody in, and those who lost their chat hold no place."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.models import Respondent
from annotation.respondents.standings import set_standing
from annotation.studies.lifecycle import lock_study
from runs.engine.halting import halt, log_act
from runs.models import Halt
from scenes.models import Episode, SceneRun
from surveys.allocation import quotas
from surveys.models import Participant

PATIENCE = timedelta(minutes=2)
BROKEN_IN_A_ROW_TO_STOP = 3  # one may be down to what its person wrote
ACTOR = "scenes"
NO_CHAT = {"no_chat": "their chat broke off, through no fault of theirs"}


def why_closed(run: SceneRun) -> str:
    """Why a new rater would get no chat, if they would not."""
    if not run.roles:
        return ""
    if run.halt:
        return f"Nobody is admitted until the run is resumed. {run.stop_reason}".strip()
    if run.episodes.filter(state=Episode.State.PLAYING, asked_at__lt=timezone.now() - PATIENCE).exists():
        return "Nobody is admitted just now, since a rater has waited too long for the others in their chat."
    return ""


def stop_seat(run: SceneRun, reason: str) -> None:
    if halt(run, Halt.STOPPED, reason):
        log_act(run, ACTOR, "stopped a run", ", since a chat broke off")


def keeps_breaking(run: SceneRun) -> bool:
    ended = run.episodes.filter(state__in=[Episode.State.FINISHED, Episode.State.BROKEN])
    latest = ended.order_by("-asked_at").values_list("state", flat=True)[:BROKEN_IN_A_ROW_TO_STOP]
    return list(latest) == [Episode.State.BROKEN] * BROKEN_IN_A_ROW_TO_STOP


@transaction.atomic
def set_aside(participant: Participant) -> None:
    """Excludes someone whose chat broke off, so that another gets their place. They still finish and are paid."""
    lock_study(participant.study)
    fresh = Participant.objects.select_related("respondent").get(pk=participant.pk)
    respondent = fresh.respondent
    if respondent.standing == Respondent.Standing.PENDING and not respondent.is_reviewed:
        set_standing(respondent, Respondent.Standing.EXCLUDED, NO_CHAT, actor=ACTOR, is_review=True)
        quotas.recount(fresh)
