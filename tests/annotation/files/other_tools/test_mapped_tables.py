"""Tables from other tools. Every file here is made up, in the tool's layout."""

import json

import pytest
import yaml
from django.core.management import call_command

from annotation.errors import BystanderError, FaultyFileError
from annotation.files.other_tools.mapping import ColumnMapping
from annotation.files.ratings.without_study import read_ratings
from annotation.imports.importing import import_file, import_ratings
from annotation.imports.reading import ImportOptions
from annotation.models import ImportMemory, Respondent, Response
from tests.annotation.files.other_tools.test_qualtrics import answers, export_rows
from tests.support.studies import ATTENTION, EVERY_TYPE, WRONG, write_ratings
from tests.support.tables import csv_text, saved, stored, workbook_bytes

ITEMS = "id,text\nqueue,Kim skips the queue.\nlitter,Lee drops a wrapper.\n"
FORM = [["Timestamp", "Your code", WRONG["text"], WRONG["text"]], ["3/9/2026 10:02", "p1", 4, 2]]
FORM_MAPPING = {"rater_column": "your code", "items": {WRONG["text"]: "queue", f"{WRONG['text']} (2)": "litter"}}
BOTH = [("litter", {"wrong": "2"}), ("queue", {"wrong": "4"})]


@pytest.fixture
def study(make_study):
    return make_study(items=ITEMS, questions=[WRONG])


@pytest.fixture
def load(study, tmp_path):
    def load(rows, into=study, **mapping):
        options = ImportOptions(mapping=ColumnMapping(**mapping) if mapping else None)
        return import_file(into, saved(tmp_path / "table.csv", rows), options, actor="")

    return load


def batch(columns, *rows):
    own = ["HITId", "WorkerId", "AssignmentStatus", "SubmitTime", "WorkTimeInSeconds"]
    start = ["H1", "WORKER", "Approved", "Tue Mar 03 10:02:11 PST 2026", 41]
    return [[*own, *columns, "Approve", "Reject"], *([*start, *row] for row in rows)]


def packed(value):
    return json.dumps([{"wrong": {str(point): point == value for point in range(1, 6)}}])


@pytest.mark.parametrize(
    "rows",
    [
        batch(["Input.id", "Answer.wrong"], ["queue", 4], ["litter", 2]),
        batch(["Input.story", "Answer.wrong.label"], ["Kim skips the queue.", 4], ["Lee drops a wrapper.", 2]),
        batch(
            ["Input.id", "Answer.wrong.2", "Answer.wrong.4"], ["queue", "false", "true"], ["litter", "TRUE", "FALSE"]
        ),
        batch(["Input.item", "Answer.taskAnswers"], ["queue", packed(4)], ["litter", packed(2)]),
        batch(["Input.id1", "Input.id2", "Answer.wrong1", "Answer.wrong2"], ["litter", "queue", 2, 4]),
    ],
    ids=["a form", "a classifier", "radio buttons", "packed answers", "two items a task"],
)
def test_mturk_results_need_no_mapping_and_their_workers_get_pseudonyms(load, rows):
    load(rows)

    assert answers() == BOTH
    assert Respondent.objects.get().label.startswith("rater-")
    assert {one.created_at.isoformat() for one in Response.objects.all()} == {"2026-03-03T18:02:11+00:00"}


def test_mturks_rejected_assignments_and_empty_fields_are_left_out(load):
    rows = batch(
        ["Input.id", "Answer.wrong", "Answer.notes"], ["queue", 4, ""], ["litter", 1, ""], ["litter", "{}", ""]
    )
    rows[2][2] = "Rejected"

    summary = load(rows)

    assert (answers(), Response.objects.get().seconds) == (BOTH[1:], 41)
    assert summary.notes[0] == "Rejected assignments, left out: 1."
    assert summary.notes[-1] == "Columns that were not read: 'Answer.notes'."


def test_label_studios_choices_and_ratings_are_unwrapped(make_study, load):
    study = make_study(slug="labels", items="id,text,actor\n1,One.,Al\n2,Two.,Al\n", questions=EVERY_TYPE)
    header = ["annotation_id", "annotator", "id", "lead_time", "flaws", "wrong"]
    first = [7, "a@example.org", 1, 8.2, '{"choices": ["rude", "vague"]}', '[{"rating": 2}]']

    load([header, first, [8, "a@example.org", 2, 5, "vague", ""]], study)

    assert answers() == [
        ("1", {"flaws.rude": "1", "flaws.vague": "1", "wrong": "2"}),
        ("2", {"flaws.rude": "0", "flaws.vague": "1"}),
    ]
    assert "@" not in Respondent.objects.get().label


def test_a_tasks_text_outranks_label_studios_own_number_for_it(make_study, load):
    study = make_study(slug="labels", items="id,text\n1,One.\n2,Two.\n", questions=[WRONG])

    load([["annotation_id", "annotator", "id", "text", "wrong"], [7, 3, 1, "Two.", 5]], study)

    assert answers() == [("2", {"wrong": "5"})]


@pytest.mark.parametrize(
    "rows",
    [
        [["Rater ID", "Item", "Wrong"], ["p1", "queue", 4], ["p1", "litter", 2]],
        [["coder", "wrong_queue", "litter.wrong"], ["p1", 4, 2]],
        [["participant", f"{WRONG['text']} [Kim skips the queue.]", f"{WRONG['text']} [litter]"], ["p1", 4, 2]],
        [["annotator", "queue", "litter"], ["p1", 4, 2]],
        [["March ratings"], [], ["worker", "task", "wrong"], ["p1", "queue", 4], ["p1", "litter", 2]],
    ],
)
def test_a_table_whose_headings_tell_needs_no_mapping(load, rows):
    load(rows)

    assert (answers(), Respondent.objects.get().label) == (BOTH, "p1")


def test_a_table_with_a_row_for_each_person_is_mapped_at_the_terminal(study, tmp_path, capsys):
    path, mapping_path = saved(tmp_path / "form.csv", FORM), tmp_path / "mapping.yaml"
    with pytest.raises(FaultyFileError, match=r"(?s)which column names the rater.*which item it is about"):
        call_command("import", "office", path)

    call_command("import", "office", path, "--write-mapping", mapping_path)
    mapping_path.write_text(yaml.safe_dump(yaml.safe_load(mapping_path.read_text()) | FORM_MAPPING))
    call_command("import", "office", path, "--mapping", mapping_path)

    assert answers() == BOTH
    assert "Columns that were not read: 'Timestamp'." in capsys.readouterr().out


@pytest.mark.parametrize(
    "content", [csv_text(FORM, delimiter=";").encode(), workbook_bytes(a=FORM)], ids=["csv", "xlsx"]
)
def test_compare_reads_a_mapped_table_in_any_format(study, tmp_path, content, file_warnings):
    (tmp_path / "form").write_bytes(content)

    file = read_ratings(tmp_path / "form", study.instrument, mapping=ColumnMapping(**FORM_MAPPING))

    assert file.responses == {("p1", "queue", 0): {"wrong": "4"}, ("p1", "litter", 0): {"wrong": "2"}}


def test_a_mapping_can_name_the_kind_and_the_cohort(load):
    rows = [["who", "is", "site", "what", "score"], ["p1", "human", "de", "queue", 1]]
    rows += [["bot", "model", "", "queue", 2]] * 2

    load(
        rows, rater_column="who", kind_column="is", cohort_column="site", item_column="what", columns={"score": "wrong"}
    )

    assert [row[:3] for row in stored()] == [("bot", "queue", 0), ("bot", "queue", 1), ("p1", "queue", 0)]
    assert Respondent.objects.get(kind="human").cohort == "de"


def test_a_rater_with_several_rows_fails_a_check_if_any_answer_does_or_none_is_given(make_study, load):
    study = make_study(slug="checked", items=ITEMS, questions=[WRONG], checks=[ATTENTION])
    cells = {"once": ["never", ""], "slip": ["never", "always"], "none": ["", ""]}
    rows = [[who, item, 1, cell] for who in cells for item, cell in zip(["queue", "litter"], cells[who], strict=True)]

    load([["rater", "item", "wrong", "attention"], *rows], study)

    assert list(study.respondents.filter(standing="included").values_list("label", flat=True)) == ["once"]


@pytest.mark.parametrize(
    ("rows", "mapping", "message"),
    [
        ([["rater", "id", "wrong"], ["p1", "queue", 1]], {}, "'wrong' has no item"),
        ([["rater", "coder", "item", "wrong"], ["a", "b", "queue", 1]], {}, "which column names the rater"),
        (FORM, FORM_MAPPING | {"rater_column": "Your cod"}, "no column 'Your cod' .* Did you mean 'Your code'"),
        ([["rater", "item", "wrong"], ["", "queue", 1]], {}, "line 2: Column 'rater' is empty"),
        ([["rater", "item", "wrong"], ["p1", "park", 1]], {}, "line 2: Column 'wrong': the study has no item 'park'"),
        ([["rater", "item", "wrong"], ["p1", "queue", 1], ["p1", "queue", 2]], {}, "line 3: 'p1' has already"),
        ([["session_id", "participant_id", "time_taken", "entered_code"], [1, 2, 3, 4]], {}, "prolific demographics"),
    ],
)
def test_what_a_table_leaves_in_doubt_is_refused(load, rows, mapping, message):
    with pytest.raises(BystanderError, match=message):
        load(rows, **mapping)


def test_a_tables_mapping_is_kept_for_its_headings_beside_that_for_qualtrics(load, file_warnings):
    survey = export_rows({"1_Q1": "How wrong?"}, [3])
    load(survey, columns={"Q1": "wrong"}, loops={"1": "queue"})
    load(FORM, **FORM_MAPPING)
    assert (load(survey).known, file_warnings) == (1, [])

    assert load([FORM[0], ["", "p2", 1, 1]]).added == 2
    assert "nothing shows that this has the same items" in file_warnings[0]


CODED = export_rows({"1_wrong": "queue - How wrong?"}, [6], [1], [2], [-99])


@pytest.mark.parametrize(
    ("rows", "codes"),
    [(CODED, {}), (CODED, {"6": "1"}), (CODED[:3] + CODED[4:], {"6": "1"}), (CODED, {"6": ""})],
    ids=["no codes", "one code", "one code that this file lacks", "one code for no answer"],
)
def test_one_foreign_code_puts_all_of_its_columns_codes_in_doubt(load, rows, codes):
    with pytest.raises(FaultyFileError, match=r"'6' is a code .* even if that is itself: 1, 2\."):
        load(rows, codes={"wrong": codes})
    assert stored() == []


def test_a_written_mapping_asks_for_every_doubted_code(study, load, tmp_path):
    call_command("import", "office", saved(tmp_path / "a.csv", CODED), "--write-mapping", tmp_path / "mapping.yaml")
    codes = yaml.safe_load((tmp_path / "mapping.yaml").read_text())["codes"]
    assert codes == {"wrong": dict.fromkeys("126", "FILL IN")}
    with pytest.raises(FaultyFileError, match="'FILL IN' is not one of the options"):
        load(CODED, codes=codes)

    load(CODED, codes={"wrong": {"6": "1", "1": "2", "2": "3"}})

    assert sorted(given["wrong"] for _, given in answers()) == ["1", "2", "3"]


SHIFTED = {"6": "1", "1": "2"}


def test_a_foreign_code_in_one_items_column_is_warned_of_in_the_others(load, file_warnings):
    rows = [["rater", "wrong_queue", "wrong_litter"], ["ann", 6, 1]]
    load(rows, codes={"wrong_queue": SHIFTED, "wrong_litter": {"1": "1"}})
    assert file_warnings == []

    load(rows, codes={"wrong_queue": SHIFTED})

    assert "such as 'wrong_litter', were read as the options that they spell" in file_warnings[0]


def test_wide_ratings_that_took_a_mapping_take_it_again_with_a_warning(load, file_warnings):
    header = ["respondent", "item", "wrong"]
    load([header, ["ann", "queue", 6]], codes={"wrong": SHIFTED})

    load([header, ["bob", "litter", 1]])

    assert sorted(answers()) == [("litter", {"wrong": "2"}), ("queue", {"wrong": "1"})]
    assert "the same codes: 6 in 'wrong' is read as '1'; 1 in 'wrong' is read as '2'" in file_warnings[0]


@pytest.mark.parametrize(
    ("rows", "gaps"),
    [
        ([["respondent", "item", "wrong"], ["ann", "queue", 6]], {"wrong": "6"}),
        ([["rater", "wrong_queue", "wrong_litter"], ["ann", 6, 1]], {"wrong_queue": "6", "wrong_litter": "1"}),
    ],
    ids=["wide ratings", "a column for each item"],
)
def test_a_written_mapping_asks_for_the_codes_of_any_table(study, tmp_path, rows, gaps):
    call_command("import", "office", saved(tmp_path / "a.csv", rows), "--write-mapping", tmp_path / "mapping.yaml")

    codes = yaml.safe_load((tmp_path / "mapping.yaml").read_text())["codes"]
    assert codes == {name: {cell: "FILL IN"} for name, cell in gaps.items()}


def test_a_mapping_is_heeded_though_the_headings_look_like_long_ratings(load):
    rows = [["who", "question", "value"], ["ann", "queue", 4], ["ann", "litter", 2]]

    load(rows, rater_column="who", item_column="question", columns={"value": "wrong"})

    assert sorted(answers()) == BOTH


def test_codes_for_a_column_that_the_file_lacks_are_warned_of(load, file_warnings):
    load(export_rows({"1_wrong": "queue - How wrong?"}, [2]), codes={"1_wrong": {"2": "4"}})

    assert "names a column '1_wrong', which this file lacks. Did you mean 'wrong'?" in file_warnings[0]


def test_a_label_that_needs_a_code_puts_no_number_in_doubt(load):
    load(export_rows({"1_wrong": "queue - How wrong?"}, ["5 - very"], [2]), codes={"wrong": {"5 - very": "5"}})

    assert sorted(given["wrong"] for _, given in answers()) == ["2", "5"]


def test_a_foreign_code_in_a_list_of_picks_puts_the_others_in_doubt(make_study, load):
    picks = {"key": "rules", "type": "multi", "text": "Which rules?", "options": [1, 2, 3]}
    study = make_study(slug="picks", items=ITEMS, questions=[picks])

    with pytest.raises(FaultyFileError, match=r"even if that is itself: 2\."):
        load(export_rows({"1_rules": "queue - Which?"}, ["2,4"]), study, codes={"rules": {"4": "3"}})


def test_a_survey_whose_loops_are_worded_differently_is_warned_of_each_time(load, file_warnings):
    load(export_rows({"1_wrong": "Story A - How wrong?"}, [4]), loops={"1": "queue"})
    load(export_rows({"1_wrong": "Story A - How wrong?"}, [4], [5]))
    assert file_warnings == []

    load(export_rows({"1_wrong": "Story B - How wrong?"}, [4], [5], [1]))
    load(export_rows({"1_wrong": "Story C - How wrong?"}, [4], [5], [1]))

    assert "1_wrong was 'Story A - How wrong?' and is 'Story B - How wrong?'" in file_warnings[0]
    assert "1_wrong was 'Story A" in file_warnings[1]


def test_a_mapping_saved_without_its_wording_still_works_with_a_warning(study, load, file_warnings):
    mapping = {"columns": {"Q1": "wrong"}, "loops": {"1": "queue"}, "items": {}, "item_column": "", "codes": {}}
    ImportMemory.objects.create(study=study, mapping=mapping)

    load(export_rows({"1_Q1": "Story A - How wrong?"}, [4]))

    assert answers() == BOTH[1:]
    assert "'1_Q1' is read as about 'queue'" in file_warnings[0]


@pytest.mark.parametrize("heading", ["Answered At", "answered-at", "AnsweredAt", "answered.at"])
@pytest.mark.parametrize(
    ("header", "row"),
    [("respondent,kind,item,question,value", "a,human,queue,wrong,4"), ("respondent,item,wrong", "a,queue,4")],
)
def test_a_heading_is_matched_whatever_its_spacing(study, tmp_path, header, row, heading):
    path = write_ratings(tmp_path, f"{row},2026-03-04T10:00:00+00:00", header=f"{header},{heading}")

    assert import_file(study, path, ImportOptions(), actor="").notes == []
    assert Response.objects.get().created_at.isoformat() == "2026-03-04T10:00:00+00:00"


def test_unread_columns_of_long_ratings_are_named_by_import_and_by_compare(study, tmp_path, file_warnings):
    path = write_ratings(tmp_path, "a,human,queue,wrong,4,56", header="respondent,kind,item,question,value,Count")

    notes = import_file(study, path, ImportOptions(), actor="").notes
    read_ratings(path, study.instrument)

    assert notes[0] == "Columns that were not read: 'Count'."
    assert notes[1].startswith("Each row counts once")
    assert file_warnings == [f"{path}: {note}" for note in notes]


def test_e_mail_addresses_that_would_reach_viewers_are_warned_of(study, tmp_path, file_warnings):
    import_ratings(study, write_ratings(tmp_path, "a@example.org,human,queue,wrong,4"), actor="", pseudonyms=True)
    assert file_warnings == []

    import_ratings(study, write_ratings(tmp_path, "b@example.org,human,queue,wrong,4"), actor="")

    assert "Viewers will see the e-mail address of 1 rater" in file_warnings[0]
