import pytest
from django.urls import reverse

from tests.support.api import api_of
from tests.support.console import client_of, member
from tests.support.studies import CODE


@pytest.mark.race
def test_studies_are_found_by_slug_and_title_and_not_by_the_rest_of_their_file(make_study):
    study = make_study(title="Desk manners")
    viewer = member(study, "viewer")
    console, api = client_of(viewer), api_of(viewer)

    for words, count in {"offi": 1, "MANNERS desk": 1, CODE: 0, "questions": 0}.items():
        assert len(console.get(reverse("studies"), {"q": words}).context["page"]) == count
        assert len(api.get("/api/v1/studies/", {"search": words}).json()["results"]) == count
