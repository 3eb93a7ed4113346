"""Where a seat meets the rater's pages. An ordinary study's rater pays no query for it."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from annotation.errors import BystanderError, quote
from annotation.models import Study
from scenes.models import SceneRun
from surveys.models import Participant
from surveys.pages import Step

SEAT_COLUMN = "scenes_seat"  # marks an item that stands for the scenario with its position


def chat_first(request: HttpRequest, participant: Participant, step: Step, **_: Any) -> HttpResponse | None:
    if not (step.item and SEAT_COLUMN in step.item.columns):
        return None
    from scenes.seat.pages import chat_page

    return chat_page(request, participant, step)


def require_seat(study: Study, **_: Any) -> None:
    """A copy of a seat's study, or a draft that replaced it, has the items and not the chats."""
    first = study.items.filter(position=0).first()
    if first and SEAT_COLUMN in first.columns and not SceneRun.objects.filter(study=study).exists():
        raise BystanderError(
            f"The items of {quote(study.slug)} stand for group chats, which a copy or a new draft does not keep. "
            "Make the study again with: bystander scenes seat SLUG --study FILE"
        )
