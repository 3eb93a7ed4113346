"""A person's side of an episode. Whatever needs a model is left to a worker, so no request waits for one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from annotation.errors import BystanderError
from runs.engine.claims import lock
from runs.tasks import enqueue
from scenes.models import Episode, SceneRun
from scenes.play.chat import Act, Move
from scenes.play.episode import save_fields
from scenes.seat.outages import PATIENCE, stop_seat
from surveys.models import Assignment

GAVE_UP = "The others did not reply in time, and the person went on."
NO_REPLY = "A rater gave up waiting for the others. See that a worker is alive, and that the models' servers answer."


@contextmanager
def lock_then_enqueue(run: SceneRun) -> Iterator[None]:
    """Makes a change under the run's lock, and then asks a worker to play on if that needs a model."""
    with transaction.atomic():
        lock(run)
        yield
    if run.roles:
        with suppress(BystanderError):  # a worker finds it by itself once the queue is back
            enqueue(run)


def episode_for(run: SceneRun, assignment: Assignment, number: int) -> Episode:
    """The assignment's episode, which is begun if it is new."""
    episode = run.episodes.filter(assignment=assignment).first()
    if episode:
        return episode
    with lock_then_enqueue(run):
        fields = asdict(run.stage.draw(number)) | {"is_repeat": assignment.position > 0}
        episode, is_new = run.episodes.get_or_create(assignment=assignment, defaults=fields)
        if is_new:
            hand_over_to_personas(run, episode)
    return episode


def take_turn(run: SceneRun, episode: Episode, position: int, act: Act) -> None:
    """Stores a person's turn. Of two requests for one turn, the second changes nothing."""
    with lock_then_enqueue(run):
        last = episode.turns.filter(episode__state=Episode.State.WAITING).last()
        if last and last.position + 1 == position:
            speaker = episode.scenario_on(run.stage).scaffold.newcomer.name
            episode.turns.create(position=position, move=Move.SUBJECT, speaker=speaker, to=last.speaker, **vars(act))
            hand_over_to_personas(run, episode)


def hand_over_to_personas(run: SceneRun, episode: Episode) -> None:
    save_fields(episode, state=Episode.State.PLAYING, asked_at=timezone.now())
    if not run.roles:  # with no model to call, the steps end at once
        next(run.steps(episode), None)


def is_stuck(run: SceneRun, episode: Episode) -> bool:
    is_overdue = episode.asked_at is not None and timezone.now() - episode.asked_at > PATIENCE
    return episode.state == Episode.State.PLAYING and (bool(run.halt) or is_overdue)


@transaction.atomic
def leave(run: SceneRun, episode: Episode) -> None:
    """Lets a person go on from a chat that is over, or stuck: a fault of ours must not cost them their payment."""
    lock(run)
    rows = run.episodes.filter(pk=episode.pk)
    playing = rows.filter(state=Episode.State.PLAYING)
    if is_stuck(run, episode) and playing.update(state=Episode.State.BROKEN, error=GAVE_UP):
        stop_seat(run, NO_REPLY)
    rows.filter(state__in=[Episode.State.FINISHED, Episode.State.BROKEN]).update(is_left=True)
