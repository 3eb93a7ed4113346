"""What the migrations work out about runs that were stored without a mark."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection, migrations

from runs.setup.allowed_servers import RESTORED
from scenes.models import Episode, SceneRun
from tests.scenes.helpers import play
from tests.scenes.seat.test_seat import Player, seat
from tests.support.model_server import completion

pytestmark = pytest.mark.django_db


def fill_in(name):
    for operation in import_module(f"scenes.migrations.{name}").Migration.operations:
        if isinstance(operation, migrations.RunPython):
            operation.code(apps, SimpleNamespace(connection=connection))


@pytest.mark.parametrize(
    ("halt", "reason", "is_restored"),
    [("paused", RESTORED, True), ("cancelled", "", True), ("paused", "It was paused by test.", False)],
)
def test_a_seat_that_came_from_an_archive_is_marked(halt, reason, is_restored):
    seat()
    SceneRun.objects.update(halt=halt, stop_reason=reason)

    fill_in("0002_restored_seats_and_repeats")

    assert SceneRun.objects.get().is_restored is is_restored


def test_a_stored_chat_that_followed_a_skip_is_not_a_newcomers():
    run = seat(episodes=4)
    Player(run).complete()
    Player(run).go_on({"_skip": "1"}).complete()

    fill_in("0002_restored_seats_and_repeats")

    assert [episode.outcome for episode in Episode.objects.order_by("pk")] == ["sound", "repeat"]


def test_a_stored_episode_of_refusals_is_unanswered_and_a_silent_one_is_not(troupe):
    troupe.subject = lambda request: completion("", refusal="No.")
    play("openai:subject", episodes=1, base_url=troupe.server.url)
    play("scripted:silent", episodes=1)
    Episode.objects.update(is_unanswered=False)

    fill_in("0003_unanswered_episodes")

    assert [episode.outcome for episode in Episode.objects.order_by("pk")] == ["unanswered", "sound"]
