"""A warning from `data_leaving` reaches whoever asked for the data."""

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.hooks import data_leaving
from annotation.imports.importing import import_ratings
from tests.annotation.views.test_data_pages import Visit
from tests.support.api import api_of
from tests.support.console import client_of, finish_jobs, member
from tests.support.studies import write_ratings

WARNING = "Nobody could say who has left."


@pytest.fixture
def asked():
    studies = []

    def warn(study, **_):
        studies.append(study.slug)
        return WARNING

    data_leaving.connect(warn)
    yield studies
    data_leaving.disconnect(warn)


@pytest.mark.parametrize("command", ["export office ratings", "package office", "archive office"])
def test_a_command_prints_it(study, asked, tmp_path, capsys, command):
    call_command(*command.split(), "--out", tmp_path / "out")

    assert f"Warning: {WARNING}" in capsys.readouterr().err


@pytest.mark.parametrize("route", ["export-file", "package", "archive"])
def test_a_jobs_page_shows_it(study, asked, route):
    owner = Visit(client_of(member(study, "owner")))

    assert WARNING in owner.post(reverse(route, args=["office"]), table="ratings", format="csv").text


def test_a_download_has_it_as_a_header_and_the_next_page_shows_it(study, asked):
    viewer = client_of(member(study, "viewer"))

    assert viewer.get(reverse("export", args=["office", "ratings"]))["Bystander-Warning"] == WARNING
    assert WARNING in viewer.get(reverse("data", args=["office"])).text


def test_the_consoles_report_shows_it(study, asked):
    viewer, url = client_of(member(study, "viewer")), reverse("report", args=["office"])
    viewer.get(url)
    finish_jobs()

    assert WARNING in viewer.get(url).text


def test_the_apis_stream_has_it_as_a_header(study, asked, admin_user):
    assert api_of(admin_user).get("/api/v1/studies/office/exports/ratings.csv")["Bystander-Warning"] == WARNING


@pytest.mark.parametrize("route", ["responses", "participants"])
def test_only_the_first_page_of_a_list_asks_who_has_left(study, asked, admin_user, tmp_path, route):
    import_ratings(study, write_ratings(tmp_path, "a,human,1m,wrong,1", "b,human,1m,wrong,1"), actor="")
    api = api_of(admin_user)

    first = api.get(f"/api/v1/studies/office/{route}/", {"page_size": 1})
    second = api.get(first.json()["next"])

    assert (first["Bystander-Warning"], len(second.json()["results"]), asked) == (WARNING, 1, ["office"])
