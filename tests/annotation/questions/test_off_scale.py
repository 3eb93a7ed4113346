"""`off_scale` in the study file: its faults, the warning for a scale that lacks it, and adding it later."""

import pytest
from django.core.management import call_command
from pydantic import TypeAdapter

from annotation.errors import BystanderError
from annotation.files.study_file.reading import read_study
from annotation.models import Study
from annotation.questions.instrument import expand
from annotation.questions.off_scale import stray_options
from annotation.spec import QuestionSpec
from runs.prompting.asking import Asker
from runs.setup.options import RunOptions
from tests.support.raters import Rater
from tests.support.studies import FEELING, REACTION, WRONG, exported, write_study

UNSURE = WRONG | {"options": [1, 2, 3, 4, 5, 99]}


def strays(options, **keys):
    """`options` are separated by commas, and one may have a label after an equals sign."""
    listed = [dict(zip(("value", "label"), option.split("="), strict=False)) for option in options.split(",")]
    [question] = expand(TypeAdapter(QuestionSpec).validate_python(WRONG | {"options": listed} | keys))
    return ",".join(option.value for option in stray_options(question))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("1,2,3,4,5,99", "99"),
        ("-9,1,2,3,4,5", "-9"),
        ("-1,1,2,3,4,5", "-1"),
        ("1,2,3,4,5,0", "0"),
        ("1,2,3,4,8,9", "8,9"),
        ("5,4,3,2,1,98,99", "98,99"),
        ("0,1,99", "99"),
        ("1,2,3,4,5,100", "100"),
        ("0,1,2,5,10,999", "999"),
        ("1,2,3,4,5,dk", "dk"),
        ("1,2,3,4,5,?", "?"),
        ("1,2,3,4,5,vet ikke", "vet ikke"),
        ("never,sometimes,always,Don’t know", "Don’t know"),
        ("N/A,low,medium,high", "N/A"),
        ("low,high,Not applicable,Prefer not to say", "Not applicable,Prefer not to say"),
        ("1=Bad,2,3=Good,4=I don't know", "4"),
        ("0=Not sure / no opinion,1=Bad,2,3=Good", "0"),
        ("1,2,3,4=Weiß nicht", "4"),
        ("1,2,3,4=Can't tell from the text", "4"),
    ],
)
def test_an_option_that_is_no_point_of_its_scale_is_spotted(options, expected):
    assert strays(options) == expected


@pytest.mark.parametrize(
    "options",
    [
        "1,2,3,4,5,6,7,8,9",
        "-2,-1,0,1,2",
        "-2,-1,1,2",
        "-3,-2,-1,1,2,3",
        "7,6,5,4,3,2,1",
        "0,0.1,0.2,0.3",
        "1,25,50,75,99",
        "1,2,3,5,8,13",
        "0,1,2,5,10,20,50,100",
        "1,10,100,1000",
        "0,1,2,3,4+",
        "none,1,2,3",
        "calm,2,3,4,angry",
        "no,not sure,yes",
        "1=Not sure,2=Fairly sure,3=Very sure",
        "1=Does not apply,2,3,4=Applies fully",
        "never,rarely,often,always",
        ",".join(map(str, range(101))),
    ],
)
def test_an_ordinary_scale_draws_no_warning(options):
    assert strays(options) == ""


def test_what_the_study_file_has_settled_draws_no_warning():
    assert strays("1,2,3,98,99", off_scale=["99"]) == "98"
    assert strays("1,2,3,98,99", off_scale=["98", "99"]) == ""
    assert strays("1,2,3,9", off_scale=[]) == ""
    assert strays("1,2,3,99", type="choice") == ""


@pytest.mark.parametrize(
    ("question", "fault"),
    [
        (UNSURE | {"off_scale": ["dk"]}, r"wrong.off_scale: 'dk' is not the value of one of the options \(1, 2,"),
        (UNSURE | {"off_scale": [2, 3, 4, 5, 99]}, "must leave at least two options on the scale"),
        (REACTION | {"off_scale": ["gossip"]}, "reaction.off_scale: is for a scale"),
        (FEELING | {"off_scale": ["pity"]}, "'pity' is not the value of one of the levels"),
    ],
)
def test_off_scale_must_name_options_of_a_scale(tmp_path, question, fault):
    with pytest.raises(BystanderError, match=fault):
        read_study(write_study(tmp_path, questions=[question]))


@pytest.mark.parametrize("off_scale", [["99"], []])
def test_off_scale_can_be_added_to_a_study_with_answers_and_models_are_asked_the_same(make_study, tmp_path, off_scale):
    def as_put(study):
        plan = RunOptions(model="openai:any").plan()
        asker = Asker(study, plan.model, plan.design)
        return asker.wording, asker.first_call(study.items.first(), "", 0).chat.messages

    study = make_study(questions=[UNSURE])
    Rater(study).finish()
    before = as_put(study)

    call_command("study", "update", write_study(tmp_path, questions=[UNSURE | {"off_scale": off_scale}]))

    amended = Study.objects.get()
    assert amended.spec.questions[0].off_scale == off_scale
    assert as_put(amended) == before


def test_the_codebook_marks_the_options_that_are_off_the_scale(make_study):
    measure = {"key": "harsh", "of": "wrong", "any_of": [4, 5]}
    study = make_study(questions=[UNSURE | {"off_scale": 99}], measures=[measure])

    rows = exported(study, "codebook")

    assert [(row["name"], row["value"]) for row in rows if row["off_scale"]] == [("wrong", "99")]
    assert next(row["description"] for row in rows if row["type"] == "derived").endswith("Empty for 99.")
