from annotation.files.study_file.reading import bundled_studies, read_study
from annotation.questions.placeholders import fill
from annotation.studies.lifecycle import create_study
from runs.prompting.prompts import build_prompt
from tests.support.studies import EVERY_TYPE


def test_a_model_gets_the_raters_item_questions_and_options_with_nothing_unfilled(db):
    study = create_study(read_study(bundled_studies()["normreact"]), actor="test")
    item = study.items.first()

    text = build_prompt(study, item).text

    assert item.text in text
    for question in study.instrument.questions:
        assert fill(question.text, item.piped_values) in text
        assert all(option.label in text for option in (*question.options, *question.levels))
    assert "{" not in text
    assert "checks that you are reading" not in text


def test_the_schema_is_the_list_of_variables(make_study):
    study = make_study(questions=EVERY_TYPE)

    schema = build_prompt(study, study.items.first()).schema

    assert schema["required"] == list(study.instrument.variables)
    assert {key: value.get("enum") for key, value in schema["properties"].items()} == {
        "reaction": ["nothing", "gossip", "confront"],
        "wrong": ["1", "2", "3", "4", "5"],
        "feeling.anger": ["0", "1", "2", "3"],
        "feeling.pity": ["0", "1", "2", "3"],
        "flaws.rude": ["0", "1"],
        "flaws.vague": ["0", "1"],
        "comment": None,
    }
