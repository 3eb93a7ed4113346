import pytest
from django.urls import reverse

from tests.support.console import client_of, member
from tests.support.studies import CODE


@pytest.mark.race
def test_studies_are_found_by_slug_and_title_and_not_by_the_rest_of_their_file(make_study):
    study = make_study(title="Desk manners")
    viewer = client_of(member(study, "viewer"))

    found = {
        words: len(viewer.get(reverse("studies"), {"q": words}).context["page"])
        for words in ("offi", "MANNERS desk", CODE, "questions")
    }

    assert found == {"offi": 1, "MANNERS desk": 1, CODE: 0, "questions": 0}
