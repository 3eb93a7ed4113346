"""A rater's page is really rendered, and what is cached changes nothing on it."""

from copy import deepcopy
from html import escape

import pytest
from django.template.loader import render_to_string

from annotation.models import Study
from annotation.questions.instrument import Instrument
from annotation.spec.questions import question_spec
from annotation.studies.amendments import amendment_of_settings
from surveys.flow.forms import PageForm
from surveys.views.rater.fragments import BLANK_FORMS, BlankFormCache
from tests.support.raters import Rater
from tests.support.studies import ATTENTION, COMMENT, EVERY_TYPE, FEELING, FLAWS, HOSTILE, REACTION, WRONG, plain_items

AGE = {"key": "age", "type": "choice", "text": "Age?", "options": ["adult", "minor"]}
SCREENER = {"key": "adults", "type": "screener", "question": "age", "allow": ["adult"]}
COMPREHENSION = {"key": "task", "type": "comprehension", "text": "Task?", "options": ["rate", "sing"], "expect": "rate"}
GOLD = {"key": "arson", "type": "gold", "text": "Cy burned it.", "columns": {"actor": "Cy"}, "expect": {"wrong": [1]}}
HONEYPOT = {"key": "website", "type": "honeypot"}
PIPED = {
    "key": "place",
    "type": "choice",
    "text": "Where?",
    "options": [{"value": "in", "label": "In {room}", "hint": "with {actor}"}, "out"],
}
ITEMS = "id,text,text.de,actor,actor.de,room,room.de\n" + "".join(
    f"i{n},Thing {n}.,Ding {n}.,{actor},{actor}chen,room {n % 3},Raum {n % 3}\n"
    for n, actor in enumerate(["Al", "Al", "Al", "Al", "Bea", "<b>&"])
)
GERMAN = {"key": "wrong", "type": "scale", "text": "Is {actor} wrong?", "text.de": "Irrt {actor}?", "options": [1, 2]}


@pytest.fixture
def compare_pages(monkeypatch):
    """Takes a rater to the end. Each page is loaded as it is, again, and with no cache. Returns the pages."""

    def uncached(rater):
        with monkeypatch.context() as patch:
            patch.setattr(BLANK_FORMS, "form", lambda sections, piped, key: PageForm(sections, piped))
            return rater.reload().page.html

    def without_token(rater, html):
        return html.replace(rater.page.filled().get("_token", "no token"), "")  # the consent page draws a new one

    def compare(rater, answers=None):
        pages = []
        while rater.page.has_form:
            first = without_token(rater, rater.page.html)
            assert without_token(rater, rater.reload().page.html) == first
            assert without_token(rater, uncached(rater)) == first
            pages.append(first)
            rater.go_on(answers)
        return pages

    BLANK_FORMS.clear()
    return compare


@pytest.mark.parametrize(
    "questions", [[*EVERY_TYPE, PIPED], [REACTION | {"shuffle": True}, PIPED]], ids=["", "shuffled"]
)
def test_cached_and_uncached_pages_are_identical(make_study, compare_pages, questions):
    study = make_study(items=ITEMS, questions=questions, checks=[ATTENTION], demographics=[AGE], items_per_rater=6)

    for _ in range(2):
        assert len(compare_pages(Rater(study))) == 8
    assert BLANK_FORMS.size


def test_pages_of_every_kind_are_identical_whatever_an_earlier_rater_was_shown(make_study, compare_pages):
    checks = [SCREENER, COMPREHENSION, COMPREHENSION | {"key": "again", "text": "Again?"}, GOLD, HONEYPOT, ATTENTION]
    study = make_study(items=ITEMS, checks=checks, demographics=[AGE, FLAWS], items_per_rater=2)

    passing = compare_pages(Rater(study))
    retrying = compare_pages(Rater(study), {"again": "sing"})

    assert "What to do about Cy?" in "".join(passing)
    assert ["Task?" in page for page in retrying] == [False, False, True, False]
    assert ["Again?" in page for page in retrying] == [False, False, True, True]


def test_what_one_rater_entered_is_not_on_the_next_raters_page(make_study):
    study = make_study(items=plain_items(1), questions=[WRONG, COMMENT])
    BLANK_FORMS.clear()
    first = Rater(study).go_on().go_on({"wrong": None, "comment": "My secret."})
    assert "My secret." in first.page.html

    second = Rater(study).go_on()

    assert "How wrong is it?" in second.page.html
    assert "My secret." not in second.page.html
    assert first.participant.token not in second.page.html


def test_studies_and_languages_share_nothing(make_study, compare_pages):
    two_languages = {"items": ITEMS, "languages": ["en", "de"], "public_title": "T", "public_title.de": "T"}
    first = make_study(questions=[GERMAN], **two_languages, items_per_rater=6)
    second = make_study(slug="other", items=ITEMS, questions=[WRONG | {"text": "Is {actor} right?"}], items_per_rater=6)

    assert "Is Bea wrong?" in "".join(compare_pages(Rater(first)))
    assert "Irrt Beachen?" in "".join(compare_pages(Rater(first, lang="de")))
    assert "Is Bea right?" in "".join(compare_pages(Rater(second)))


def test_an_amended_study_is_shown_as_it_now_is(make_study, compare_pages):
    study = make_study(
        items=ITEMS,
        questions=[GERMAN],
        items_per_rater=6,
        ratings_per_item=9,
        **{"languages": ["en", "de"], "public_title": "T", "public_title.de": "T"},
    )
    Rater(study, lang="de").go_on().reload()  # its page is cached, and nobody has answered in German
    translations = deepcopy(study.spec.translations)
    translations["de"]["questions.wrong.text"] = "Fehlt {actor}?"
    compare_pages(Rater(study))
    amendment_of_settings(study, translations=translations).apply(actor="test")

    pages = "".join(compare_pages(Rater(Study.objects.get(), lang="de")))

    assert "Fehlt Beachen?" in pages
    assert "Irrt" not in pages


def test_a_filter_and_a_condition_on_the_item_work(make_study, settings, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/item.html").write_text('<p>{{ item.text|upper }}{% if item.key == "i4" %} is it{% endif %}</p>')
    [engine] = settings.TEMPLATES
    settings.TEMPLATES = [engine | {"DIRS": [tmp_path, *engine["DIRS"]]}]
    rater, pages = Rater(make_study(items=ITEMS, items_per_rater=6)), ""

    for _ in range(6):
        pages += rater.go_on().page.html

    assert "<p>THING 4. is it</p>" in pages
    assert "<p>THING 5.</p>" in pages


def sections(*questions):
    return Instrument([question_spec(**question) for question in questions]).sections


def test_items_share_an_entry_if_they_agree_in_the_columns_that_are_read():
    cache, asked = BlankFormCache(limit=10_000), sections(REACTION)
    first = cache.form(asked, {"actor": "Al", "text": "One."}, "key")
    size = cache.size

    assert (cache.form(asked, {"actor": "Al", "text": "Two."}, "key"), cache.size) == (first, size)
    assert "about Bea?" in cache.form(asked, {"actor": "Bea", "text": "One."}, "key").html


@pytest.mark.parametrize("limit", [100, 5_000])
def test_the_cache_stays_within_its_limit(limit):
    cache = BlankFormCache(limit)

    for number in range(50):
        assert f"about {number}?" in cache.form(sections(REACTION), {"actor": str(number)}, "key").html
        assert sum(map(len, cache._html.values())) <= limit


def test_every_text_of_a_choice_is_escaped():
    options = [{"value": '"><i>', "label": "{actor}", "hint": "{actor}"}, "<u>"]
    wording = dict.fromkeys(("text", "hint", "level_text", "none_label"), "{actor}")
    form = PageForm(sections(FEELING | wording | {"options": options, "levels": options}), {"actor": HOSTILE})

    html = render_to_string("rater/questions.html", {"form": form})

    assert escape(HOSTILE) in html
    assert [tag for tag in ("<script", "<i>", "<u>") if tag in html] == []


def test_names_of_one_length_share_an_entry_and_each_page_is_as_it_would_be_without_it():
    hinted = FLAWS | {"text": "{{{actor}}}{actor} in {room}?", "hint": "{room}", "section": "On {actor}"}
    cache, asked = BlankFormCache(limit=1_000_000), sections(hinted, PIPED)
    sizes = []

    for actor, room in [
        ("Bea", "hall"),
        ("Zoë", "Büro"),
        ("علي", "yard"),
        ("Al", "x" * 20),
        ("<b>", "a b"),
        ("明", ""),
    ]:
        piped = {"actor": actor, "room": room}
        afresh = render_to_string("rater/questions.html", {"form": PageForm(asked, piped)})
        assert cache.form(asked, piped, "key").html == afresh
        sizes.append(cache.size)

    assert sizes[0] == sizes[2] < sizes[3]


def test_a_column_that_is_read_in_another_way_too_is_never_shared():
    cache, asked = (
        BlankFormCache(limit=1_000_000),
        sections(FLAWS | {"text": "{actor}?", "none_label": "Not {actor}"}),
    )

    pages = [cache.form(asked, {"actor": actor}, "key").html for actor in ("Bea", "Cyd")]

    assert (pages[1].count("Cyd"), pages[1].count("Bea")) == (2, 0)
