import pytest
from django.core.management import call_command

from annotation.errors import BystanderError, FaultyFileError
from annotation.imports import import_ratings
from annotation.models import Respondent, Response
from tests.support.raters import Rater
from tests.support.studies import EVERY_TYPE, WRONG, exported, write_ratings


def stored():
    return sorted(Response.objects.values_list("respondent__label", "item__key", "sample", "answers"))


def test_a_models_repeated_rows_are_repeated_samples(study, tmp_path):
    rows = ["ann,human,1m,wrong,4", "bot,model,1m,wrong,1", "bot,model,1m,wrong,2", "bot,model,1m,reaction,gossip"]

    call_command("import", "office", write_ratings(tmp_path, *rows))

    assert stored() == [
        ("ann", "1m", 0, {"wrong": "4"}),
        ("bot", "1m", 0, {"wrong": "1", "reaction": "gossip"}),
        ("bot", "1m", 1, {"wrong": "2"}),
    ]
    assert set(Respondent.objects.values_list("standing", flat=True)) == {"included"}


def test_a_value_may_be_spelled_as_a_spreadsheet_would_and_a_blank_is_no_answer(make_study, tmp_path):
    study = make_study(questions=[WRONG | {"options": {1: "Not at all", 2: "Very"}}])
    values = ["2.0", " not AT all ", "", "NA"]

    import_ratings(
        study, write_ratings(tmp_path, *(f"r{n},Human,1m,Wrong,{v}" for n, v in enumerate(values))), actor=""
    )

    assert stored() == [("r0", "1m", 0, {"wrong": "2"}), ("r1", "1m", 0, {"wrong": "1"})]


def test_a_faulty_file_stores_nothing_and_names_each_row(study, tmp_path):
    rows = ["a,human,1m,wrong,1", "a,human,1m,wrong,2", "a,human,9z,wrong,1", "a,human,2m,wrng,1", "a,human,3m,wrong,6"]
    rows += ["b,robot,1m,wrong,1", "a,model,4m,wrong,1", "human,model,1m,wrong,1"]

    with pytest.raises(FaultyFileError) as caught:
        import_ratings(study, write_ratings(tmp_path, *rows), actor="")

    assert [(fault.line, fault.message[:17]) for fault in caught.value.faults] == [
        (3, "'a' has already a"),
        (4, "Column 'item': th"),
        (5, "Column 'question'"),
        (6, "Column 'value', f"),
        (7, "Column 'kind': 'r"),
        (8, "Column 'kind': 'a"),
        (9, "Column 'responden"),
    ]
    assert not Respondent.objects.exists()


def test_a_repeated_import_changes_nothing_and_a_contradicting_one_is_refused(study, tmp_path):
    path = write_ratings(tmp_path, "a,human,1m,wrong,1", "bot,model,1m,wrong,1")

    assert [import_ratings(study, path, actor="") for _ in range(2)] == [(2, 0), (0, 2)]
    with pytest.raises(FaultyFileError, match="different answers"):
        import_ratings(study, write_ratings(tmp_path, "b,human,1m,wrong,1", "a,human,1m,wrong,2"), actor="")
    assert len(stored()) == 2


def test_an_import_cannot_add_answers_to_a_live_rater(study, tmp_path):
    label = Rater(study).go_on().respondent.label

    with pytest.raises(FaultyFileError, match="already the name of another respondent"):
        import_ratings(study, write_ratings(tmp_path, f"{label},human,1m,wrong,1"), actor="")


def test_an_export_imports_into_a_copy_of_the_study_unchanged(make_study, tmp_path):
    original, copy = (make_study(slug=slug, questions=EVERY_TYPE) for slug in ("original", "copy"))
    for comment in ("=1+1", 'a, "b"\nc', ""):
        Rater(original).finish({"comment": comment})

    call_command("export", "original", "ratings", "--out", tmp_path / "out.csv")
    call_command("import", "copy", tmp_path / "out.csv")

    assert exported(copy, "ratings") == exported(original, "ratings") != []


def test_real_and_simulated_ratings_never_mix(make_study, tmp_path):
    real, simulation = make_study(), make_study(slug="made-up", is_simulation=True)

    with pytest.raises(BystanderError, match="cannot go into a real study"):
        import_ratings(real, write_ratings(tmp_path, "a,simulated,1m,wrong,1"), actor="")
    with pytest.raises(BystanderError, match="is a simulation"):
        import_ratings(simulation, write_ratings(tmp_path, "a,human,1m,wrong,1"), actor="")
    with pytest.raises(BystanderError, match="stays closed"):
        call_command("study", "open", "made-up")
