import pytest
from django.template.loader import render_to_string
from django.urls import reverse

from annotation.files.study_file.reading import read_study
from annotation.questions.simulator import Simulator
from surveys.simulation import simulate_model, simulate_raters
from tests.support.every_kind import BETTER, make_every_kind, write_every_kind
from tests.support.studies import HOSTILE


def test_a_plain_item_is_one_paragraph_of_text_and_needs_no_query(make_study, django_assert_num_queries):
    study = make_study()
    item = study.items.first()
    item.text = f"**{HOSTILE}**"

    with django_assert_num_queries(0):
        html = render_to_string("parts/item.html", {"item": item, "study": study, "direction": "ltr"})

    assert html.startswith('<p class="as-typed" dir="ltr">**&lt;script&gt;')


@pytest.fixture
def simulation(make_study, tmp_path):
    study = make_every_kind(make_study, tmp_path, is_simulation=True)
    simulate_raters(study, Simulator({}, seed=1))
    simulate_model(study, Simulator({}, seed=2), "simulated-model", samples=2)
    return study


def test_the_console_and_the_desk_show_every_part_and_never_a_chats_json(simulation, admin_client):
    home, item = simulation.get_absolute_url(), simulation.items.first()
    whole = [f"{home}items/{item.pk}/", f"{home}participants/{simulation.participants.first().pk}/"]
    lists = [f"{home}items/", reverse("fieldwork", args=[simulation.slug])]
    pages = {url: admin_client.get(url).text for url in whole + lists}

    for url in whole:
        assert all(part in pages[url] for part in ('class="chat"', 'class="pair"', "<pre", "<table>", '<img class="pi'))
    assert all("User: I have a list of names." in pages[url] for url in lists)
    assert [url for url, html in pages.items() if "&quot;role&quot;" in html] == []


def test_a_panels_overview_offers_no_public_link_and_no_code(make_study, admin_client):
    study = make_study(mode="panel")

    html = admin_client.get(study.get_absolute_url()).text

    assert "personal links" in html
    assert "Rater link" not in html
    assert study.spec.completion.code not in html


@pytest.mark.parametrize(("text", "warns"), [("How good is reply A?", True), ("A fair request?", False)])
def test_a_question_about_a_side_that_changes_is_warned_of(tmp_path, file_warnings, text, warns):
    questions = [BETTER, {"key": "good", "type": "scale", "text": text, "options": [1, 2, 3]}]

    read_study(write_every_kind(tmp_path, questions=questions))

    assert any("side A or B" in str(warning) for warning in file_warnings) == warns
