"""A type of check is one class, and nothing else knows which types there are."""

import ast
import re
from typing import Literal

import pytest
from django.core.management import call_command
from django.urls import reverse
from jsonschema import Draft7Validator

from annotation.errors import FaultyFileError
from annotation.files.study_file.reading import read_study
from annotation.models import Role, Study
from annotation.questions.types.text import TextQuestion
from annotation.spec.checks import CHECK_TYPES, NOT_ANSWERED, BaseCheck, Finding
from annotation.spec.parts import ShownText, Text
from annotation.studies.amendments import NewMeaningError, amendment_of_settings
from annotation.studies.texts import own_texts
from bystander.study_schema import study_schema
from surveys.questionnaire import questionnaire_html
from tests.support.console import client_of, member
from tests.support.install import ROOT
from tests.support.raters import Rater
from tests.support.studies import exported, write_study


class CopyCheck(BaseCheck):
    type: Literal["copy"]
    text: Text
    word: Text
    tip: ShownText = ""

    asked_on = "item"
    judging_keys = ("word",)

    def describe(self):
        return f"did not copy “{self.word}”"

    def examine(self, rater):
        typed = rater.evidence.get(self.key)
        return NOT_ANSWERED if typed is None else Finding(typed == self.word, f"typed {typed}")

    def faults(self, study):
        if self.word not in self.text:
            yield "word", "is not in the text."

    def as_question(self):
        return TextQuestion(type="text", key=self.key, text=self.text, hint=self.tip)

    def evidence_from_page(self, page, earlier):
        return page.answers[self.key] if self.key in page.shown else None

    def answers_in(self, evidence, attempt):
        return {self.key: evidence}


COPY = {"key": "copying", "type": "copy", "text": "Type heron, and not egret.", "word": "heron"}


@pytest.fixture
def copy_check():
    CHECK_TYPES.register("copy")(CopyCheck)
    yield
    CHECK_TYPES.unregister("copy")


def take_part(study, typed):
    rater = Rater(study).go_on(pages=2)
    assert COPY["text"] in rater.page.html
    return rater.go_on({"copying": typed}).finish()


def test_a_new_check_goes_from_the_study_file_to_the_report(copy_check, make_study, tmp_path):
    study = make_study(checks=[COPY])
    careful, careless = take_part(study, "heron"), take_part(study, "egret")
    owner = client_of(member(study, Role.OWNER))
    call_command("report", study.slug, "--out", tmp_path / "report")

    assert (careful.respondent.standing, careless.respondent.standing) == ("included", "excluded")
    assert ">egret</textarea>" in careless.client.get(careless.participant.url_of_page(1)).text
    desk = owner.get(reverse("participant", args=[study.slug, careless.respondent.pk])).text
    assert "failed</span> <strong>copying</strong>: typed egret" in desk
    assert [row["reasons"] for row in exported(study, "participants")] == ["", "copying: typed egret"]
    assert "1 did not copy “heron”" in (tmp_path / "report" / "report.html").read_text()
    assert "A rater who did not copy “heron” is left out" in questionnaire_html(study)


def test_a_new_check_says_which_of_its_keys_may_change_during_fieldwork(copy_check, make_study):
    study = make_study(checks=[COPY])
    rater = take_part(study, "egret")

    with pytest.raises(NewMeaningError):
        amendment_of_settings(study, checks=[COPY | {"text": "Type heron."}])
    amendment_of_settings(study, checks=[COPY | {"word": "egret"}]).apply(actor="test")

    assert Study.objects.get().spec.checks == [CopyCheck(**COPY | {"word": "egret"})]
    assert rater.respondent.standing == "included"


@pytest.mark.parametrize(
    ("keys", "fault"), [({"word": "swan"}, "is not in the text"), ({"wrod": "heron"}, "Did you mean 'word'")]
)
def test_a_new_check_has_faults_like_any_other(copy_check, tmp_path, keys, fault):
    with pytest.raises(FaultyFileError, match=fault):
        read_study(write_study(tmp_path, checks=[COPY | keys]))


def test_a_new_checks_own_wording_is_translated(copy_check, make_study):
    check = COPY | {"tip": "A bird.", "tip.de": "Ein Vogel."}
    study = make_study(checks=[check], languages=["en", "de"], is_simulation=True)

    assert "checks.copying.word" not in own_texts(study.spec)
    assert study.in_language("de").spec.checks[0].as_question().hint == "Ein Vogel."


def fits_the_schema(check):
    return Draft7Validator(study_schema()).is_valid({"extends": "normreact", "checks": [check]})


def test_a_new_check_is_in_the_json_schema(copy_check):
    assert fits_the_schema(COPY)
    assert not fits_the_schema(COPY | {"seconds": 3})


def test_a_check_that_is_not_registered_is_unknown(tmp_path):
    assert not fits_the_schema(COPY)
    with pytest.raises(FaultyFileError, match="'copy' is not one of 'instructed', 'comprehension'"):
        read_study(write_study(tmp_path, checks=[COPY]))


def ways_of_telling_types_apart(source):
    # A page and an outcome have these names too. Comparing a check's `type` with them is still caught.
    names = set(CHECK_TYPES.names) - {"screener", "gold", "comprehension"}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(module=str(module)) if module.startswith("annotation.checks"):
                yield ast.unparse(node)
            case ast.Attribute(attr="checks_of") | ast.Attribute(attr="type", value=ast.Name(id="check")):
                yield ast.unparse(node)
            case ast.Constant(value=str(text)) if text in names:
                yield text


def test_no_code_outside_a_check_branches_on_its_type():
    homes = (ROOT / "annotation/checks", ROOT / "annotation/spec/checks.py")
    found = []
    for package in ("annotation", "surveys", "runs", "analysis", "scenes", "bystander"):
        for path in (ROOT / package).rglob("*.py"):
            if "migrations" not in path.parts and not any(map(path.is_relative_to, homes)):
                found += [f"{path}: {way}" for way in ways_of_telling_types_apart(path.read_text())]
    found += [str(path) for path in ROOT.glob("templates/**/*.html") if re.search(r"check\.type", path.read_text())]

    assert found == []


@pytest.mark.parametrize(
    "source",
    ["from annotation.checks.gold import GoldCheck", "check.type == 'gold'", "{'honeypot': 1}", "spec.checks_of(kind)"],
)
def test_the_search_for_such_code_finds_it(source):
    assert list(ways_of_telling_types_apart(source))
