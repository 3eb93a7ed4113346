import hashlib
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import call_command
from django.db import connection
from markdown_it import MarkdownIt

from annotation.errors import BystanderError
from annotation.exports import data_package
from annotation.files.ratings.without_study import read_ratings
from annotation.files.study_file.reading import read_questionnaire
from annotation.imports.importing import import_ratings
from annotation.questions.instrument import Instrument
from tests.support.raters import Rater
from tests.support.studies import ATTENTION, CODE, COMMENT, WRONG, exported, parse_csv, plain_items, write_ratings

TOWN = {"key": "town", "type": "choice", "text": "Town?", "options": ["Smallville", "Metropolis"]}


def package(tmp_path, *options):
    call_command("package", "office", "--out", tmp_path / "package.zip", *options)
    with zipfile.ZipFile(tmp_path / "package.zip") as file:
        return {name: file.read(name).decode() for name in file.namelist()}


@pytest.fixture
def answered(make_study, tmp_path):
    study = make_study(
        items=plain_items(1), questions=[WRONG, COMMENT], demographics=[TOWN], checks=[ATTENTION], ratings_per_item=9
    )
    Rater(study, pid="PID77").finish({"comment": "I am Lois Lane", "wrong": "2"})
    Rater(study).finish({"attention": "always", "wrong": "5"})
    import_ratings(study, write_ratings(tmp_path, "Clark Kent,human,i0,wrong,3", "bot,model,i0,wrong,4"), actor="")
    return study


def test_a_package_holds_nothing_that_leads_to_a_person(answered, tmp_path):
    files = package(tmp_path)

    labels = answered.respondents.filter(kind="human").values_list("label", flat=True)
    planted = ["PID77", "Lois", "Smallville", CODE, "answered_at", *labels]
    assert [(name, text) for name, content in files.items() for text in planted if text in content] == []
    ratings = parse_csv(files["ratings.csv"])
    assert [row["respondent"] for row in ratings] == ["person-1", "person-2", "bot"]
    assert {row["value"] for row in ratings} == {"2", "3", "4"}
    assert parse_csv(files["baseline.csv"]) == exported(answered, "baseline")
    assert "I am Lois Lane" in package(tmp_path, "--with-text")["wide.csv"]


def test_people_are_numbered_at_random_and_alike_in_both_layouts(make_study, tmp_path):
    study = make_study(questions=[WRONG | {"options": [*range(30)]}])
    import_ratings(study, write_ratings(tmp_path, *(f"r{n},human,1m,wrong,{n}" for n in range(30))), actor="")

    files = package(tmp_path)

    values = [row["value"] for row in parse_csv(files["ratings.csv"])]
    assert values == [row["wrong"] for row in parse_csv(files["wide.csv"])] != sorted(values, key=int)


def test_the_descriptor_and_the_card_describe_the_files(answered, tmp_path):
    files = package(tmp_path, "--licence", "CC-BY-4.0")

    descriptor = json.loads(files["datapackage.json"])
    assert descriptor["licenses"][0]["name"] == "CC-BY-4.0"
    assert {*files} == {
        "README.md",
        "datapackage.json",
        "questions.yaml",
        *(r["path"] for r in descriptor["resources"]),
    }
    for resource in descriptor["resources"]:
        content = files[resource["path"]]
        assert resource["hash"] == f"sha256:{hashlib.sha256(content.encode()).hexdigest()}"
        assert [field["name"] for field in resource["schema"]["fields"]] == list(parse_csv(content)[0])
        assert (resource["rows"], resource["bytes"]) == (len(parse_csv(content)), len(content.encode()))
    assert "2 responses from 2 included raters" in files["README.md"]
    assert "1 response from the model bot" in files["README.md"]
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    instrument = Instrument(read_questionnaire(tmp_path / "questions.yaml").questions)
    assert len(read_ratings(tmp_path / "ratings.csv", instrument).ratings) == 3


def test_share_alike_credit_decides_the_licence(make_study, tmp_path):
    make_study(credit="By Ann, CC BY-SA 4.0.")

    files = package(tmp_path)

    assert "By Ann" in files["README.md"]
    assert json.loads(files["datapackage.json"])["licenses"][0]["name"] == "CC-BY-SA-4.0"
    with pytest.raises(BystanderError, match="share-alike"):
        package(tmp_path, "--licence", "CC0-1.0")


def test_hostile_text_stays_text_in_the_card_and_a_simulation_says_so(make_study, tmp_path):
    hostile = "<script>x</script> ![a](b) *c*"
    make_study(title=hostile, items_note="# " + hostile, is_simulation=True)

    card = MarkdownIt().render(package(tmp_path)["README.md"])

    assert card.count("&lt;script&gt;x&lt;/script&gt; ![a](b) *c*") == 2
    assert "<strong>Simulated data.</strong>" in card


@pytest.mark.race
@pytest.mark.django_db(transaction=True)
def test_the_card_names_the_raters_and_agrees_with_the_tables_while_more_answer(make_study, tmp_path, monkeypatch):
    study = make_study(population="Clerks in Leeds.")
    Rater(study).finish()
    public_codebook = data_package.public_codebook

    def after_another_rater(*arguments):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(lambda: (Rater(study).finish(), connection.close())).result(120)
        return public_codebook(*arguments)

    monkeypatch.setattr(data_package, "public_codebook", after_another_rater)
    files = package(tmp_path)

    assert (len(parse_csv(files["wide.csv"])), study.respondents.count()) == (3, 2)
    assert "3 responses from 1 included rater: Clerks in Leeds." in files["README.md"]
