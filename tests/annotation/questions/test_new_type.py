"""A question type that is defined in one file, `span_type.py`, works everywhere with no other edit."""

import runpy
import zipfile
from pathlib import Path

import pytest
from django.core.management import call_command
from django.test import Client
from jsonschema import Draft7Validator

from annotation.errors import BystanderError
from annotation.exports.data_package import write_package
from annotation.files.study_file.reading import read_study
from annotation.models import Response
from annotation.models.study import compile_spec
from annotation.questions.readable_answers import readable_answers
from annotation.questions.simulator import Simulator
from annotation.spec.questions import QUESTION_TYPES
from annotation.studies.texts import own_texts
from bystander.study_schema import study_schema
from runs.models import Attempt
from runs.prompting.asking import Asker
from runs.providers import model_settings, open_provider
from runs.setup.design import Design
from surveys.questionnaire import questionnaire_html
from tests.support.model_server import completion
from tests.support.raters import Page, Rater
from tests.support.studies import COMMENT, WRONG, exported, plain_items, read_csv, write_ratings, write_study

WAIT = {"key": "wait", "type": "span", "text": "How long should {actor} wait?", "unit": "minutes", "most": 60}
NOT_COVERED = "No figure here covers “How long should [actor] wait?” (span)"


@pytest.fixture
def span_type():
    runpy.run_path(str(Path(__file__).with_name("span_type.py")))
    yield
    QUESTION_TYPES.unregister("span")
    compile_spec.cache_clear()


@pytest.fixture
def study(span_type, make_study):
    return make_study(questions=[WAIT, WRONG, COMMENT], items=plain_items(2), items_per_rater=2)


def spans_in(rows):
    return [(row["respondent"], row["value"]) for row in rows if row["question"] == "wait"]


def faults_of(folder, question):
    with pytest.raises(BystanderError) as refusal:
        read_study(write_study(folder, questions=[question]))
    return str(refusal.value)


def ask_model(server, label, *replies):
    server.script = [completion({"wait": reply, "wrong": "3", "comment": ""}) for reply in replies]
    where = ("--model", "openai:stand-in", "--base-url", server.url, "--label", label)
    call_command("run", "office", *where, "--samples", "1", "--wait")


def test_the_type_is_unknown_until_its_file_is_loaded(tmp_path):
    assert "'span' is not one of 'choice', 'scale', " in faults_of(tmp_path, WAIT)
    assert "SpanQuestion" not in study_schema()["definitions"]


def test_the_study_file_takes_its_keys_and_words_their_faults(span_type, tmp_path):
    schema, file = Draft7Validator(study_schema()), {"slug": "office", "items": "items.csv"}

    assert "'span'" in faults_of(tmp_path, WAIT | {"type": "spam"})
    assert "wait.most: must be a whole number" in faults_of(tmp_path, WAIT | {"most": "many"})
    assert "wait.units: is not a known key here. Did you mean 'unit'?" in faults_of(tmp_path, WAIT | {"units": "days"})
    assert "{clock} would stay unfilled" in faults_of(tmp_path, WAIT | {"unit": "{clock}"})
    assert schema.is_valid(file | {"questions": [WAIT]})
    assert not schema.is_valid(file | {"questions": [WAIT | {"most": 0}]})


def test_its_own_wording_is_looped_and_translated(span_type, make_study):
    looped = WAIT | {"unit": "{clock} minutes", "unit.de": "{clock} Minuten", "for_each": {"clock": ["1", "2"]}}
    texts = {"text.de": "Wie lange, {actor}?"}
    study = make_study(questions=[looped | texts], languages=["en", "de"], is_simulation=True)

    assert own_texts(study.spec)["questions.wait.unit"] == "{clock} minutes"
    assert [question.unit for question in study.in_language("de").instrument.questions] == ["1 Minuten", "2 Minuten"]


def test_a_rater_is_refused_a_wrong_answer_then_gives_one_and_can_look_back_at_it(study):
    rater = Rater(study).go_on()
    first_page = rater.url
    assert "How long should Al wait?" in rater.page.html
    assert "<span>minutes</span>" in rater.page.html

    for least, most in [("", ""), ("25", "10"), ("10", "61"), ("ten", "25")]:
        page = rater.go_on({"wait:from": least, "wait:to": most}).page
        assert '<a href="#q1">How long should Al wait?</a> Give two numbers up to 60, the smaller first.' in page.html
        assert (page.filled()["wait:from"], page.filled()["wait:to"]) == (least, most)
    assert not Response.objects.exists()

    rater.go_on({"wait:from": "010", "wait:to": "25"})
    answers, saved = Response.objects.get().answers, Page(Client().get(first_page))

    assert answers == {"wait": "10..25", "wrong": "1", "comment": None}
    assert "This page was already saved." in saved.html
    assert (saved.filled()["wait:from"], saved.filled()["wait:to"]) == ("10", "25")
    assert readable_answers(study.instrument, answers, {"actor": "Al"})[0].answer == "10 to 25 minutes"
    assert "From … to … minutes" in questionnaire_html(study)


@pytest.mark.django_db(transaction=True)
def test_a_model_is_asked_in_its_wording_and_schema_and_only_a_sound_reply_is_stored(study, model_server):
    ask_model(model_server, "m", [5, 15], [15, 5])
    request = model_server.requests[0]

    assert (
        'How long should Al wait? In minutes, up to 60.\nKey: "wait"\nGive the least and the most, as [least, most].'
    ) in request["messages"][-1]["content"]
    assert request["response_format"]["json_schema"]["schema"]["properties"]["wait"]["type"] == "array"
    assert spans_in(exported(study, "ratings")) == [("m", "5..15")]
    assert "'15 to 5' is not a span within 0 to 60" in Attempt.objects.get(outcome="unparsed").error


def test_a_local_model_is_told_how_to_answer_it_and_a_run_notices_a_change_to_its_keys(study, make_study):
    model, other = model_settings("local:any"), make_study(slug="other", questions=[WAIT | {"most": 9}, WRONG, COMMENT])
    asker = Asker(study, model, Design())
    request = open_provider(model).build_request(asker.first_call(study.items.first(), "", 0).chat)

    assert request["questions"]["wait"]["text"].endswith("up to 60.\nAnswer as in '2 to 5'.")
    assert asker.wording != Asker(other, model, Design()).wording


def test_an_import_reads_it_and_its_export_imports_again(study, make_study, tmp_path):
    with pytest.raises(BystanderError, match="'soon' is not a span within 0 to 60"):
        call_command("import", "office", write_ratings(tmp_path, "m,model,i0,wait,soon"))
    call_command("import", "office", write_ratings(tmp_path, "m,model,i0,wait,5 to 15", "m,model,i1,wait,0..60"))
    call_command("export", "office", "ratings", "--out", tmp_path / "out.xlsx")
    copy = make_study(slug="copy", questions=[WAIT, WRONG, COMMENT], items=plain_items(2), items_per_rater=2)
    call_command("import", "copy", tmp_path / "out.xlsx")

    assert spans_in(exported(study, "ratings")) == [("m", "5..15"), ("m", "0..60")]
    assert spans_in(exported(copy, "ratings")) == [("m", "5..15"), ("m", "0..60")]
    [entry] = [row for row in exported(study, "codebook") if row["type"] == "span"]
    assert (entry["name"], entry["description"]) == ("wait", "How long should [actor] wait? [least..most]")


def test_the_console_lists_its_answers_on_an_items_page(study, admin_client):
    Rater(study).finish({"wait:from": "10", "wait:to": "25"})

    page = admin_client.get(f"/console/studies/office/items/{study.items.first().pk}/")

    assert ">10..25</li>" in page.text


def test_a_data_package_keeps_it_while_typed_text_is_withheld(study, tmp_path):
    Rater(study).finish({"wait:from": "10", "wait:to": "25", "comment": "I am Kim."})
    write_package(study, tmp_path / "package.zip", actor="test")

    with zipfile.ZipFile(tmp_path / "package.zip") as package:
        ratings = package.read(next(name for name in package.namelist() if name.endswith("ratings.csv"))).decode()
    assert "10..25" in ratings
    assert "Kim" not in ratings


@pytest.mark.django_db(transaction=True)
def test_the_report_and_a_diff_say_that_they_have_no_statistics_for_it(study, model_server, tmp_path, capsys):
    for _ in range(3):
        Rater(study).finish({"wait:from": "10", "wait:to": "25"})
    ask_model(model_server, "old", [5, 15], [5, 15])
    ask_model(model_server, "new", [1, 2], [1, 2])

    call_command("report", "office", "--out", tmp_path / "report")
    [page] = (tmp_path / "report").glob("*.html")
    reported = {row["question"] for row in read_csv(tmp_path / "report" / "results.csv")}
    assert NOT_COVERED in page.read_text()
    assert "Anything else?" not in page.read_text()
    assert "wrong" in reported
    assert "wait" not in reported

    capsys.readouterr()
    with pytest.raises(SystemExit):  # two items are too few to pass
        call_command("diff", "office", "old", "new", "--margin", "0.05")
    assert NOT_COVERED in " ".join(capsys.readouterr().out.split())


def test_a_report_of_that_type_alone_does_not_call_it_typed_text(span_type, make_study, tmp_path):
    Rater(make_study(questions=[WAIT])).finish({"wait:from": "10", "wait:to": "25"})

    call_command("report", "office", "--out", tmp_path / "report")

    [page] = (tmp_path / "report").glob("*.html")
    assert NOT_COVERED in page.read_text()
    assert "typed answers" not in page.read_text()


def test_the_simulator_gives_an_answer_that_it_accepts(study):
    answer = Simulator({}, seed=1).answer(study.instrument)["wait"]

    assert study.instrument.variables["wait"].read(answer) == answer
