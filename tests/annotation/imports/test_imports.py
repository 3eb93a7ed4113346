import threading

import pytest
from django.core.management import call_command
from django.db import connection

from annotation.errors import BystanderError, FaultyFileError
from annotation.files.ratings.without_study import read_ratings
from annotation.imports import writing
from annotation.imports.importing import import_file, import_ratings, preview_import
from annotation.imports.reading import ImportOptions
from annotation.models import Respondent, Response, Study
from tests.support.raters import Rater
from tests.support.studies import EVERY_TYPE, WRONG, exported, plain_items, write_ratings
from tests.support.tables import stored

AGE = {"key": "age", "type": "choice", "text": "Age?", "options": ["young", "old"]}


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


def test_real_and_simulated_ratings_never_mix(make_study, tmp_path):
    real, simulation = make_study(), make_study(slug="made-up", is_simulation=True)

    with pytest.raises(BystanderError, match="cannot go into a real study"):
        import_ratings(real, write_ratings(tmp_path, "a,simulated,1m,wrong,1"), actor="")
    with pytest.raises(BystanderError, match="is a simulation"):
        import_ratings(simulation, write_ratings(tmp_path, "a,human,1m,wrong,1"), actor="")
    with pytest.raises(BystanderError, match="stays closed"):
        call_command("study", "open", "made-up")


def test_a_bad_row_stores_nothing_and_the_mended_file_is_stored_once(study, tmp_path):
    rows = [f"r{n},human,1m,wrong,{value}" for n, value in enumerate([1, 2, 3, 9, 5])]

    with pytest.raises(FaultyFileError, match="line 5: Column 'value', for 'wrong': '9' is not one of the options"):
        import_ratings(study, write_ratings(tmp_path, *rows), actor="")
    assert stored() == []
    rows[3] = "r3,human,1m,wrong,4"
    for _ in range(2):
        import_ratings(study, write_ratings(tmp_path, *rows), actor="")

    assert [answers["wrong"] for *_, answers in stored()] == ["1", "2", "3", "4", "5"]
    assert study.audit_entries.filter(action="imported").count() == 1
    assert Study._base_manager.count() == 1


def test_wide_ratings_read_as_the_long_ones_do(make_study, tmp_path):
    study = make_study(questions=EVERY_TYPE, demographics=[AGE])
    header = "Respondent;Item;wrong;Feeling_Anger;flaws;comment;demographics.age;notes"
    path = write_ratings(
        tmp_path, "ann;1M;4,0;2;rude, vague;Hi;Old;x", "ann;2f;;;none;;;", "bob;1m;;;;;;", header=header
    )

    summary = import_file(study, path, ImportOptions(), actor="")

    assert stored() == [
        ("ann", "1m", 0, {"wrong": "4", "feeling.anger": "2", "flaws.rude": "1", "flaws.vague": "1", "comment": "Hi"}),
        ("ann", "2f", 0, {"flaws.rude": "0", "flaws.vague": "0"}),
    ]
    assert list(Respondent.objects.values_list("kind", "demographics")) == [("human", {"age": "old"})]
    assert summary.notes == ["Columns that were not read: 'notes'."]


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        (
            "respondent,item,wrong,reaction",
            "a,1m,9,shrug",
            r"Column 'reaction': 'shrug'.*\n.*Column 'wrong': '9' is not",
        ),
        ("respondent,item,wrong,reacton", "a,1m,1,gossip", "Column 'reacton': .* Did you mean 'reaction'"),
        ("respondent,item,score", "a,1m,1", "or a column for each question, such as 'reaction'"),
        ("respondent,item,question,value", "a,1m,wrong,1", "Missing: kind"),
        ("rater,kind,item,question,value", "a,human,1m,wrong,1", "Missing: respondent"),
        ("respondent,item,wrong", "a,1m,1\na,1m,2", "line 3: 'a' has already answered 'wrong'"),
        ("respondent,item,wrong,cohort", "a,1m,1,us\na,2m,2,de", "line 3: Column 'cohort': 'a' is in 'us'"),
        ("respondent,item,wrong", ",1m,1", "Column 'respondent' is empty"),
    ],
)
def test_what_is_not_certain_is_refused_by_row_and_column(study, tmp_path, header, row, message):
    with pytest.raises(FaultyFileError, match=message):
        import_ratings(study, write_ratings(tmp_path, row, header=header), actor="")


def test_an_items_id_may_have_lost_its_zeros_unless_two_items_then_share_it(make_study, tmp_path):
    study = make_study(items="id,text,actor\n007,a,Al\n1,b,Al\n01,c,Al\n")

    import_ratings(study, write_ratings(tmp_path, "a,human,7.0,wrong,1", "a,human,01,wrong,1"), actor="")

    assert [item for _, item, *_ in stored()] == ["007", "01"]
    with pytest.raises(FaultyFileError, match=r"no item '1\.0'"):
        import_ratings(study, write_ratings(tmp_path, "b,human,1.0,wrong,1"), actor="")


def test_a_column_that_another_tool_uses_otherwise_is_only_noted(study, tmp_path):
    path = write_ratings(tmp_path, "a,1m,1,manager,12.5", header="respondent,item,wrong,position,seconds")

    summary = import_file(study, path, ImportOptions(), actor="")

    assert summary.notes == ["Cells of the column 'position' that were not understood: 1."]
    assert Response.objects.values_list("position", "seconds").get() == (None, 12.5)


def test_a_cohort_comes_from_the_option_or_a_column_and_never_holds_a_model(study, tmp_path):
    call_command(
        "import", "office", write_ratings(tmp_path, "a,human,1m,wrong,1", "m,model,1m,wrong,1"), cohort="pilot"
    )
    path = write_ratings(tmp_path, "b,human,1m,wrong,1,de", header="respondent,kind,item,question,value,cohort")
    import_ratings(study, path, actor="")

    assert dict(Respondent.objects.values_list("label", "cohort")) == {"a": "pilot", "m": "", "b": "de"}
    assert [rating.cohort for rating in read_ratings(path, study.instrument).ratings] == ["de"]
    with pytest.raises(BystanderError, match="in the cohort 'de' already"):
        import_ratings(study, path, actor="", cohort="us")
    with pytest.raises(FaultyFileError, match="'a' is already in this study, in the cohort 'pilot'"):
        import_ratings(study, write_ratings(tmp_path, "a,human,2m,wrong,1"), actor="", cohort="us")


def test_pseudonyms_repeat_within_a_study_and_differ_between_studies(make_study, tmp_path):
    one, other = make_study(), make_study(slug="other")
    path = write_ratings(tmp_path, "ann@example.org,human,1m,wrong,1", "bot,model,1m,wrong,1")

    assert [import_ratings(s, path, actor="", pseudonyms=True) for s in (one, one, other)] == [(2, 0), (0, 2), (2, 0)]
    names = set(Respondent.objects.values_list("label", flat=True)) - {"bot"}
    assert len(names) == 2
    assert not any("ann" in name for name in names)


def test_a_preview_says_what_the_import_will_do_and_stores_nothing(study, tmp_path, capsys):
    import_ratings(study, write_ratings(tmp_path, "a,human,1m,wrong,1"), actor="")
    path = write_ratings(tmp_path, "a,human,1m,wrong,1", "a,human,2m,wrong,2.0", "bot,model,2m,wrong,3")

    call_command("import", "office", path, "--preview")
    preview = preview_import(study, path, ImportOptions())

    assert len(stored()) == 1
    assert "Responses to add: 2. Already there: 1." in capsys.readouterr().out
    assert preview.first_answers[1] == ["a", "2m", "wrong", "2"]
    assert import_file(study, path, ImportOptions(), actor="") == preview
    assert [row[:2] for row in stored(study)] == [("a", "1m"), ("a", "2m"), ("bot", "2m")]


def test_an_import_does_not_bring_back_someone_who_withdrew(study, tmp_path):
    path = write_ratings(tmp_path, "a,human,1m,wrong,1", "b,human,1m,wrong,1")
    import_ratings(study, path, actor="")
    Respondent.objects.filter(label="a").update(has_left=True)
    Response.objects.filter(respondent__label="a").delete()

    assert import_ratings(study, path, actor="") == (0, 1)
    assert [row[0] for row in stored()] == ["b"]


@pytest.fixture
def second_wave(make_study, tmp_path, monkeypatch):
    """A study with one response, and a file of six more, from its rater and a new one, to be stored in pairs."""
    monkeypatch.setattr(writing, "ROWS_PER_BATCH", 2)
    study = make_study(items=plain_items(4))
    import_ratings(study, write_ratings(tmp_path, "a,human,i0,wrong,1"), actor="")
    return study, write_ratings(tmp_path, *(f"{name},human,i{n},wrong,1" for name in "ab" for n in (1, 2, 3)))


@pytest.mark.django_db(transaction=True)
def test_a_long_import_holds_no_lock_between_batches_and_shows_nothing_until_its_end(second_wave):
    study, path = second_wave
    seen = []

    def look(done, total, note):
        seen.append((connection.in_atomic_block, len(exported(study, "ratings")), study.respondents.count()))

    import_file(study, path, ImportOptions(), actor="", report=look)

    assert seen == [(False, 1, 1)] * 4
    assert len(exported(study, "ratings")) == 7


@pytest.mark.django_db(transaction=True)
def test_an_import_that_is_interrupted_leaves_nothing(second_wave):
    def interrupt(done, total, note):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_file(*second_wave, ImportOptions(), actor="", report=interrupt)

    assert (Study._base_manager.count(), Respondent.objects.count(), Response.objects.count()) == (1, 1, 1)


@pytest.mark.race
@pytest.mark.django_db(transaction=True)
def test_two_imports_of_one_file_at_once_store_it_once(second_wave):
    both_staged, outcomes = threading.Barrier(2), []

    def wait_for_the_other(done, total, note):
        if done == total:
            both_staged.wait(120)

    def run():
        try:
            outcomes.append(import_file(*second_wave, ImportOptions(), actor="", report=wait_for_the_other).added)
        except BystanderError as error:
            outcomes.append(str(error)[:17])
        finally:
            connection.close()

    threads = [threading.Thread(target=run) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert set(outcomes) == {6, "The study changed"}
    assert (Respondent.objects.count(), Response.objects.count()) == (2, 7)


def test_a_cohort_called_na_is_kept_if_the_study_has_it_and_is_otherwise_a_noted_blank(make_study, tmp_path):
    regions, plain = make_study(cohorts=["NA", "EU"]), make_study(slug="plain")
    path = write_ratings(tmp_path, "a,1m,1,NA", "b,1m,1,EU", "a,2m,1,NA", header="respondent,item,wrong,cohort")

    kept, blank = (import_file(study, path, ImportOptions(), actor="") for study in (regions, plain))

    assert (kept.cohorts, kept.notes) == (["EU", "NA"], [])
    assert (blank.cohorts, blank.notes) == (["EU"], ["Raters whose cohort is 'NA', which was read as a blank: 1."])


def test_demographics_that_a_later_file_cannot_change_are_not_dropped_in_silence(make_study, tmp_path):
    study, header = make_study(demographics=[AGE]), "respondent,item,wrong,demographics.age"
    import_ratings(study, write_ratings(tmp_path, "a,1m,1,", "b,1m,1,old", header=header), actor="")

    path = write_ratings(tmp_path, "a,2m,1,young", "b,2m,1,old", header=header)

    assert import_file(study, path, ImportOptions(), actor="").notes == [
        "Raters already in the study, who keep their stored demographics and not this file's: 1."
    ]
