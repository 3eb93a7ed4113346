import re

import pytest
from django.conf import settings
from django.template.loader import render_to_string
from django.urls import reverse

from annotation.questions.simulator import Simulator
from surveys.simulation import simulate_model, simulate_raters
from tests.support.every_kind import make_every_kind
from tests.support.studies import HOSTILE


def test_every_template_that_shows_an_item_says_of_which_study():
    templates = (settings.ASSETS_DIR / "templates").rglob("*.html")
    includes = [found for path in templates for found in re.findall(r'"parts/item.html".*?%}', path.read_text())]

    assert len(includes) > 8
    assert [include for include in includes if " study=" not in include] == []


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
