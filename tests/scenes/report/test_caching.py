"""The console keeps a scenes report for its reader, until the episodes that it counts change."""

import io
import zipfile

import pytest
from django.urls import reverse

from annotation.models import Job, Role
from surveys.privacy.erasure import erase
from tests.scenes.seat.test_seat import WORDS, Player, seat
from tests.support.console import client_of, finish_jobs, member

pytestmark = pytest.mark.django_db

BUILT = 'id="summary"'


def build_for(client, run):
    """Has the report built for this reader, and gives its page's address."""
    page = reverse("scene-report", args=[run.pk])
    client.get(page)
    finish_jobs()
    assert BUILT in client.get(page).text
    return page


def test_a_build_holds_nobodys_words_and_is_not_shown_once_a_player_is_erased():
    run = seat(episodes=4)
    player = Player(run).complete()
    reader = client_of(member(run.study, Role.VIEWER))
    page = build_for(reader, run)
    download = reader.get(reverse("job-file", args=[Job.objects.get().pk]))

    with zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content))) as bundle:
        assert "results.csv" in bundle.namelist()
        assert [name for name in bundle.namelist() if WORDS.encode() in bundle.read(name)] == []
    assert run.episodes.filter(turns__text=WORDS).exists()

    erase(player.respondent, actor="test")

    assert BUILT not in reader.get(page).text


def test_each_reader_gets_a_build_that_they_may_download():
    run = seat()
    readers = [member(run.study, Role.VIEWER, name) for name in ("ann", "bob")]

    for reader in readers:
        client = client_of(reader)
        page = build_for(client, run)
        download = reverse("job-file", args=[Job.objects.get(user=reader).pk])
        assert download in client.get(page).text
        assert client.get(download).status_code == 200
