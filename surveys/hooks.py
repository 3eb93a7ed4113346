"""The hooks that take a participant. `annotation/hooks.py` says how a hook works, and has all the others."""

# mypy: disable-error-code="empty-body"

from django.http import HttpRequest, HttpResponse

from annotation.hooks import Arguments, Hook, Returned
from surveys.flow.pages import Step
from surveys.models import Participant


class ParticipantHook(Hook[Arguments, Returned]):
    sender = Participant


@ParticipantHook
def item_reached(request: HttpRequest, participant: Participant, step: Step) -> HttpResponse | None:
    """May give a page that comes before an item's questions are shown or stored. Provided by scenes.

    The questions wait for as long as it gives one.
    """


@ParticipantHook
def item_skipped(participant: Participant, step: Step) -> bool:
    """Says whether a rater gets no other item for the one that they are skipping. Provided by scenes."""
