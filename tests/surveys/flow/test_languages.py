import ast
import csv
import gettext
import re
from pathlib import Path

import polib
import pytest
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.utils.translation.template import templatize

from annotation.errors import BystanderError, FaultyFileError
from annotation.files.study_file.reading import read_study
from annotation.models import Study
from annotation.studies.lifecycle import create_study
from tests.support.install import ROOT
from tests.support.raters import Rater
from tests.support.studies import ATTENTION, EVERY_TYPE, REACTION, WRONG, exported, read_csv, write_study

GETTEXT_NAMES = ("_", "gettext", "gettext_lazy", "gettext_noop", "ngettext")
ITEMS = "id,text,actor,text.de,actor.de\n1,A lie.,the boss,Eine Lüge.,der Chef\n"
GERMAN = {
    "text.de": "Was tun mit {actor}?",
    "options.de": {"nothing": "nichts", "gossip": "tratschen", "confront": "stellen"},
}


@pytest.fixture
def bilingual(make_study):
    return make_study(
        items=ITEMS, languages=["en", "de"], questions=[REACTION | GERMAN], title="Work", **{"title.de": "Arbeit"}
    )


@pytest.fixture
def draft(db, tmp_path):
    keys = {"questions": EVERY_TYPE, "checks": [ATTENTION], "instructions": "- Read.\n- Think.", "debrief": "Done."}
    items = 'id,text,actor\n1,=A lie.,Al\n2,"Two, ""quoted""\nlines.",Bea\n'
    return create_study(read_study(write_study(tmp_path, items, languages=["en", "ar"], **keys)), actor="test")


def translate(folder, change=lambda row: row):
    """Plays the translator, whose Arabic is the English with a mark in front."""
    call_command("translations", "export", "office", "--out", folder / "sheet.csv")
    rows = [change(row | {"ar": f"ع {row['en']}"}) for row in read_csv(folder / "sheet.csv")]
    with (folder / "back.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, ["place", "en", "ar"], delimiter=";")
        writer.writeheader()
        writer.writerows(reversed(rows))
    call_command("translations", "import", "office", folder / "back.csv")


def messages_in_python(path):
    for node in ast.walk(ast.parse(path.read_text())):
        is_marking = isinstance(node, ast.Call) and getattr(node.func, "id", "") in GETTEXT_NAMES
        if is_marking and isinstance(node.args[0], ast.Constant):
            yield node.args[0].value


def messages_in_template(path):
    for found in re.finditer(r"""gettext\(u?((["']).+?\2)[,)]""", templatize(path.read_text())):
        yield ast.literal_eval(found[1])


@pytest.fixture(scope="module")
def marked_messages():
    """Every text that is marked for translation, in any app or template."""
    messages = set()
    for app in apps.get_app_configs():
        if Path(app.path).parent == ROOT:
            for path in Path(app.path).rglob("*.py"):
                messages.update(messages_in_python(path))
    for path in (ROOT / "templates").rglob("*.html"):
        messages.update(messages_in_template(path))
    return messages


@pytest.mark.parametrize("language", ["es", "de", "ar"])
def test_every_message_is_translated_compiled_and_marked_as_a_models_work(language, marked_messages):
    folder = settings.LOCALE_PATHS[0] / language / "LC_MESSAGES"
    catalogue = polib.pofile(folder / "django.po")
    with (folder / "django.mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)

    assert {entry.msgid for entry in catalogue.translated_entries()} == marked_messages
    assert catalogue.percent_translated() == 100
    assert "Model-translated" in catalogue.header
    for entry in (entry for entry in catalogue if not entry.msgid_plural):
        assert compiled.gettext(entry.msgid) == entry.msgstr
        assert set(re.findall(r"%\(\w+\)s", entry.msgstr)) == set(re.findall(r"%\(\w+\)s", entry.msgid))


def test_a_rater_reads_one_language_throughout_and_the_stored_values_stay_the_same(bilingual):
    rater = Rater(bilingual, lang="de")
    assert all(text in rater.page.html for text in ('<html lang="de">', "Arbeit", "Bevor Sie beginnen", "KI-Modell"))

    page = rater.go_on().go_on({"reaction": None}).page.html
    assert all(text in page for text in ("Eine Lüge.", "Was tun mit der Chef?", "tratschen", "Wählen Sie eine Antwort"))
    rater.finish({"reaction": "gossip"})
    english = Rater(bilingual)
    assert "AI model" not in english.page.html
    english.finish({"reaction": "gossip"})

    assert "Ihr Abschlusscode" in rater.page.html
    assert "Ja, ich möchte teilnehmen" in rater.participant.consent_wording
    assert [(row["value"], row["language"]) for row in exported(bilingual, "ratings")] == [
        ("gossip", "de"),
        ("gossip", "en"),
    ]


@pytest.mark.parametrize(
    ("accepted", "query", "expected"), [("fr, de-AT;q=0.8", {}, "de"), ("fr", {}, "en"), ("de", {"lang": "en"}, "en")]
)
def test_the_link_chooses_the_language_or_else_the_browser(bilingual, accepted, query, expected):
    rater = Rater(bilingual, client=Client(headers={"Accept-Language": accepted}), **query)

    assert rater.go_on().participant.language == expected


def test_a_raters_language_does_not_leak_into_the_next_request(bilingual, admin_client):
    Rater(bilingual, lang="de")

    assert '<html lang="en">' in admin_client.get(bilingual.get_absolute_url()).text


def test_a_missing_translation_blocks_opening_until_the_sheet_comes_back_whole(draft, tmp_path):
    translate(tmp_path, lambda row: row | {"ar": ""} if row["place"] in ("items.2.actor", "debrief") else row)
    with pytest.raises(BystanderError, match=r"'ar' translation lacks 2 texts, such as debrief, items\.2\.actor"):
        call_command("study", "open", "office")

    translate(tmp_path)
    call_command("study", "open", "office")

    rater, pages = Rater(draft, lang="ar"), ""
    while rater.page.has_form:
        pages += rater.page.html
        rater.go_on()
    assert '<html lang="ar" dir="rtl">' in rater.page.html
    assert all(f"ع {text}" in pages for text in ("What to do about ع Bea?", "anger", "Pick never.", "Two, &quot;"))
    assert "ع Done." in rater.page.html
    assert rater.respondent.standing == "included"


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"ar": "ع {ممثل}"}, "Column ar: {actor} is missing, and {ممثل} is not in the original"),
        ({"en": "How wrong is it?"}, "Column en: this is not the study's text"),
        ({"place": "questions.gone.text"}, "no text at 'questions.gone.text'"),
    ],
)
def test_a_damaged_sheet_changes_nothing(draft, tmp_path, change, fault):
    with pytest.raises(FaultyFileError) as error:
        translate(tmp_path, lambda row: row | change if row["place"] == "questions.reaction.text" else row)

    assert fault in str(error.value)
    assert Study.objects.get().spec_json == draft.spec_json
    assert "text.ar" not in draft.items.first().columns


@pytest.mark.parametrize("place", ["questions.wrong.text", "items.1.text"])
def test_a_translation_that_has_been_answered_cannot_be_reworded(draft, tmp_path, place):
    translate(tmp_path)
    call_command("study", "open", "office")
    Rater(draft, lang="ar").finish()

    with pytest.raises(BystanderError, match="cannot change"):
        translate(tmp_path, lambda row: row | {"ar": "آخر"} if row["place"] == place else row)


def test_a_language_added_to_an_open_study_is_offered_only_once_it_is_whole(make_study, tmp_path):
    study = make_study(questions=[WRONG])

    with pytest.raises(BystanderError, match="Pause the study"):
        call_command("study", "update", write_study(tmp_path, questions=[WRONG], languages=["en", "ar"]))
    call_command("study", "pause", "office")
    call_command("study", "update", tmp_path / "study.yaml")
    translate(tmp_path)
    call_command("study", "update", tmp_path / "study.yaml")
    call_command("study", "open", "office")

    assert "ع How wrong" in Rater(study, lang="ar").go_on().page.html


def test_the_console_hands_out_the_sheet_and_takes_it_back(draft, admin_client, tmp_path):
    url = "/console/studies/office/fieldwork/translations/"
    sheet = b"".join(admin_client.get(f"{url}sheet/").streaming_content).decode("utf-8-sig")
    (tmp_path / "back.csv").write_text(sheet.replace("Done.,", "Done.,تم."), encoding="utf-8")

    page = admin_client.post(url, {"sheet": (tmp_path / "back.csv").open("rb")}, follow=True).text

    assert "Changed 1 translation" in page
    assert Study.objects.get().in_language("ar").spec.debrief == "تم."


def test_a_translation_in_the_study_file_needs_its_language_listed(make_study):
    with pytest.raises(FaultyFileError, match=r"text\.de: needs its language listed"):
        make_study(questions=[WRONG | {"text.de": "Wie falsch?"}])


def test_two_options_with_one_translation_block_opening(draft, tmp_path):
    translate(tmp_path, lambda row: row | {"ar": "كلام"} if row["en"] in ("gossip", "confront") else row)

    with pytest.raises(BystanderError, match=r"reaction\.options\.confront\.label is that of another option"):
        call_command("study", "open", "office")


def test_a_row_keeps_its_words_when_the_row_that_lent_them_is_reworded(make_study, tmp_path):
    questions = [WRONG | {"text.ar": "أول"}, WRONG | {"key": "again"}]
    make_study(items="id,text,text.ar\n1,A lie.,كذبة\n", languages=["en", "ar"], questions=questions)

    translate(tmp_path, lambda row: row | {"ar": "أول"} if row["place"] == "questions.again.text" else row)

    texts = [question.text for question in Study.objects.get().in_language("ar").spec.questions]
    assert texts == ["ع How wrong is it?", "أول"]


def test_a_language_that_django_does_not_know_gets_the_english_interface(make_study):
    study = make_study(languages=["xx-yy"], delete_identifiers_on="2999-01-01")

    rater = Rater(study, lang="\x00").finish()

    assert "Your completion code" in rater.page.html
    assert rater.participant.language == "xx-yy"


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("language", "text", "direction"),
    [
        ("ar", "Christopher Alexander كذب.", "rtl"),
        ("en", "عبد الرحمن lied.", "ltr"),
        ("en", "كذب سامي.", "auto"),
        ("en", "كذب سامي على صديقه John أمام الجميع.", "rtl"),
    ],
)
def test_an_item_runs_the_way_of_its_studys_language_whatever_name_it_starts_with(
    make_study, language, text, direction, shuffle
):
    question = {"key": "fine", "type": "choice", "text": "?", "options": ["a", "b"], "shuffle": shuffle}
    study = make_study(items=f"id,text\n1,{text}\n", questions=[question], languages=[language])

    assert f'dir="{direction}">{text}' in Rater(study).go_on().page.html


def test_a_number_in_a_message_is_written_as_the_language_writes_it(make_study):
    study = make_study(questions=[{"key": "why", "type": "text", "text": "Warum?"}], languages=["de"])

    assert "10.000 Zeichen" in Rater(study).go_on().go_on({"why": "x" * 10_001}).page.html
