import gzip
import zipfile

import pytest
from django.core.management import call_command

from annotation.errors import BystanderError
from annotation.exports.tables import TABLES, write_export
from annotation.files.study_file.reading import read_study
from annotation.files.tables import writing
from annotation.hooks import data_leaving
from annotation.imports.importing import import_ratings
from annotation.models import Respondent
from annotation.studies.lifecycle import create_study
from tests.support.raters import Rater
from tests.support.studies import (
    ATTENTION,
    COMMENT,
    FEELING,
    REACTION,
    WRONG,
    exported,
    parse_csv,
    plain_items,
    write_ratings,
    write_study,
)
from tests.support.tables import FORMATS, csv_text, records_in, saved, stored


def test_the_baseline_counts_included_people_only_and_lists_zero_counts(make_study, tmp_path):
    study = make_study(items=plain_items(1), questions=[REACTION, COMMENT], checks=[ATTENTION], ratings_per_item=9)
    for reaction in ("nothing", "nothing", "nothing", "gossip"):
        Rater(study).finish({"reaction": reaction})
    Rater(study).finish({"reaction": "confront", "attention": "always"})
    import_ratings(study, write_ratings(tmp_path, "bot,model,i0,reaction,confront"), actor="")

    call_command("export", "office", "baseline", "--out", tmp_path / "new" / "baseline.csv")

    assert (tmp_path / "new" / "baseline.csv").read_text().splitlines() == [
        "item,question,option,count,n,share",
        "i0,reaction,nothing,3,4,0.75",
        "i0,reaction,gossip,1,4,0.25",
        "i0,reaction,confront,0,4,0.0",
    ]


def test_the_baseline_has_no_rows_for_what_nobody_was_asked(study, tmp_path):
    import_ratings(study, write_ratings(tmp_path, "a,human,2f,reaction,gossip"), actor="")

    assert {(row["item"], row["question"]) for row in exported(study, "baseline")} == {("2f", "reaction")}


def test_an_unfinished_raters_answers_are_not_exported(study):
    rater = Rater(study).go_on(pages=2)

    assert rater.respondent.responses.count() == 1
    assert exported(study, "ratings") == exported(study, "baseline") == []


def test_identifiers_are_exported_only_on_request_and_that_is_logged(study):
    Rater(study, pid="PID77").finish()

    assert not any("PID77" in str(exported(study, table)) for table in ("baseline", "ratings", "participants"))
    assert not study.audit_entries.filter(action="exported identifiers").exists()
    [row] = exported(study, "participants", identifiers=True)
    assert list(row.items())[1:4] == [("standing", "included"), ("reasons", ""), ("external_id", "PID77")]
    assert study.audit_entries.filter(action="exported identifiers").count() == 1


def test_the_console_gives_the_same_file_as_the_command(study, admin_client):
    Rater(study).finish()

    response = admin_client.get("/console/studies/office/export/baseline.csv")

    assert response["Content-Disposition"] == 'attachment; filename="office-baseline.csv"'
    assert parse_csv(b"".join(response.streaming_content).decode()) == exported(study, "baseline") != []


def written(study, table, path):
    write_export(study, table, path, actor="test")
    return records_in(path)


@pytest.mark.parametrize("format", FORMATS)
def test_commas_quotes_and_line_breaks_stay_within_their_cell(make_study, tmp_path, format):
    text = 'One, "two"\nthree'
    study = make_study(items=csv_text([["id", "text"], ["i", text]]), questions=[WRONG, COMMENT])
    Rater(study).finish({"comment": text})

    assert [row["value"] for row in written(study, "ratings", tmp_path / f"r.{format}")] == ["1", text]
    assert [row["text"] for row in written(study, "items", tmp_path / f"i.{format}")] == [text]


FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "＝1", "{=1}", "http://example.org", "1e5"]
FORMULAS += ["<r><t>x</t></r></is><f>1+1</f><is><r><t>y</t></r>", "<b>&amp;</b>"]


@pytest.fixture
def hostile(make_study):
    """Formulas as typed answers, and as an item's id, text and column, an option, a cohort and a model's label."""
    question = REACTION | {"text": "=1+1", "options": {"=a": "@label", "-b": "+label"}}
    study = make_study(items="id,text,=column\n=id,@text,+cell\n", questions=[question, COMMENT], credit="=credit")
    for number, text in enumerate(FORMULAS):
        rater = study.respondents.create(label=f"=r{number}", kind="human", standing="included", cohort="@cohort")
        rater.responses.create(item=study.items.get(), answers={"reaction": "=a", "comment": text})
    study.audit_entries.create(actor="=actor", action="imported", detail="=file.csv")
    return study


def test_a_formula_is_exported_as_text_and_stored_as_typed(hostile):
    guarded = [f"'{text}" for text in FORMULAS[:7]]

    assert [row["comment"] for row in exported(hostile, "wide")] == guarded + FORMULAS[7:]
    assert {answers["comment"] for *_, answers in stored()} == set(FORMULAS)
    for table in TABLES:
        cells = [cell for row in exported(hostile, table) for cell in (*row, *row.values())]
        assert not [cell for cell in cells if cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t"))], table


@pytest.mark.parametrize("format", FORMATS[1:])
def test_formats_with_types_hold_hostile_text_unchanged(hostile, tmp_path, format):
    assert [row["comment"] for row in written(hostile, "wide", tmp_path / f"wide.{format}")] == FORMULAS


def test_no_workbook_holds_a_formula_or_a_link(hostile, tmp_path):
    for table in TABLES:
        write_export(hostile, table, tmp_path / "book.xlsx", actor="test")
        with zipfile.ZipFile(tmp_path / "book.xlsx") as book:
            sheets = [book.read(name) for name in book.namelist() if "worksheets/" in name]
        assert sheets
        assert not [sheet for sheet in sheets if b"<f>" in sheet or b"<f " in sheet or b"<hyperlink" in sheet], table


def test_an_answered_question_cannot_be_reworded_and_exports_as_it_was_asked(make_study, tmp_path):
    study = make_study(questions=[WRONG | {"options": {1: "Fine", 2: "Awful"}}], items_per_rater=1)
    Rater(study).finish({"wrong": "2"})
    changed = read_study(write_study(tmp_path, questions=[WRONG | {"options": {2: "Fine", 1: "Awful"}}]))

    with pytest.raises(BystanderError, match="has respondents"):
        create_study(changed, actor="test", replace=True)

    study.refresh_from_db()
    assert [row["value"] for row in exported(study, "ratings")] == ["2"]
    wording = [(row["description"], row["value"], row["label"]) for row in exported(study, "codebook")[:2]]
    assert wording == [("How wrong is it?", "1", "Fine"), ("How wrong is it?", "2", "Awful")]


def test_a_wide_row_has_all_that_a_mixed_model_needs(make_study, tmp_path):
    measures = [
        {"key": "acts", "of": "reaction", "any_of": ["gossip", "confront"]},
        {"key": "angry", "of": "feeling", "any_of": "anger"},
    ]
    questions = [REACTION | {"shuffle": True}, WRONG, FEELING | {"optional": True}]
    age = {"key": "age", "type": "choice", "text": "Age?", "options": ["young", "old"]}
    study = make_study(items=plain_items(1), questions=questions, measures=measures, demographics=[age])
    rater = Rater(study).finish({"reaction": "gossip", "wrong": "4", "age": "old"})
    response = rater.respondent.responses.get()
    import_ratings(study, write_ratings(tmp_path, "bot,model,i0,feeling.anger,0"), actor="")

    person, model = written(study, "wide", tmp_path / "wide.parquet")

    assert person.items() >= {"respondent": rater.respondent.label, "item": "i0", "item.actor": "Al"}.items()
    assert person.items() >= {"wrong": 4, "acts.reaction": 1, "demographics.age": "old", "position": 1}.items()
    assert person["order.reaction"].split("|") == response.option_order["reaction"]
    assert (person["seconds"], person["language"], person["late"]) == (response.seconds, "en", "false")
    assert person["answered_at"] == response.created_at.isoformat(timespec="seconds")
    assert [model[name] for name in ("wrong", "acts.reaction", "angry.feeling")] == [None, None, 0]


def test_a_question_may_have_the_name_of_a_column(make_study, tmp_path):
    questions = [WRONG | {"key": key} for key in ("item", "language", "question", "value")]
    study, copy = (make_study(slug=slug, questions=questions) for slug in ("one", "copy"))
    Rater(study).finish({"item": "2", "language": "3"})

    assert written(study, "wide", tmp_path / "wide.csv")[0]["answer.language"] == "3"
    import_ratings(copy, tmp_path / "wide.csv", actor="")
    assert stored(copy) == stored(study)


def test_cohorts_never_pool_in_the_baseline(study, tmp_path):
    for name, cohort, value in (("a", "us", "gossip"), ("b", "de", "nothing"), ("c", "", "confront")):
        import_ratings(study, write_ratings(tmp_path, f"{name},human,1m,reaction,{value}"), actor="", cohort=cohort)

    chosen = [(row["cohort"], row["option"], row["n"]) for row in exported(study, "baseline") if row["count"] == "1"]

    assert chosen == [("", "confront", "1"), ("de", "nothing", "1"), ("us", "gossip", "1")]


def test_nothing_of_someone_who_left_is_exported_though_they_left_at_the_last_moment(study):
    Rater(study).finish()

    def leave(**_):
        Respondent.objects.update(has_left=True)

    data_leaving.connect(leave)
    try:
        assert exported(study, "ratings") == exported(study, "wide") == exported(study, "baseline") == []
    finally:
        data_leaving.disconnect(leave)


def test_the_codebook_explains_every_column_of_every_table(make_study):
    study = make_study(questions=[REACTION | {"shuffle": True}, FEELING], demographics=[WRONG], credit="By Ann.")

    rows = exported(study, "codebook")

    assert {row["table"] for row in rows} == {"variables", *TABLES} - {"codebook"}
    assert [(row["table"], row["name"]) for row in rows if not row["description"]] == []
    assert rows[0]["description"] == "What to do about [actor]?"


@pytest.mark.parametrize("format", FORMATS)
def test_the_credit_and_the_mark_of_a_simulation_follow_into_every_format(make_study, tmp_path, format):
    study = make_study(credit="By Ann, CC BY 4.0.", is_simulation=True)

    rows = written(study, "items", tmp_path / f"items.{format}")

    assert rows[0]["credit"] == "By Ann, CC BY 4.0."
    assert {row["simulated"] for row in rows} == {"true"}


def test_a_table_that_outgrows_a_sheet_goes_on_and_is_read_back_whole(make_study, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SHEET_ROWS", 4)
    study, copy = make_study(), make_study(slug="copy")
    import_ratings(study, write_ratings(tmp_path, *(f"r{n},human,1m,wrong,1" for n in range(7))), actor="")

    assert len(written(study, "ratings", tmp_path / "long.xlsx")) == 3
    assert import_ratings(copy, tmp_path / "long.xlsx", actor="") == (7, 0)


def test_text_that_a_workbook_would_cut_short_is_refused_and_the_earlier_file_stays(make_study, tmp_path):
    study = make_study(items=f"id,text,actor\n1,{'a' * 40_000},Al\n")
    path = saved(tmp_path / "items.xlsx", [["earlier"]])

    with pytest.raises(BystanderError, match="Row 2, column 'text', has 40,000 characters"):
        call_command("export", "office", "items", "--out", path)

    assert path.read_text().strip() == "earlier"
    assert len(written(study, "items", tmp_path / "items.jsonl")[0]["text"]) == 40_000


def test_the_name_chooses_the_format_unless_one_is_given(study, tmp_path):
    call_command("export", "office", "items", "--out", tmp_path / "items.csv.gz")
    call_command("export", "office", "items", "--out", tmp_path / "items.txt", "--format", "jsonl")

    assert gzip.decompress((tmp_path / "items.csv.gz").read_bytes()).startswith(b"id,text,scenario,actor")
    assert (tmp_path / "items.txt").read_text().startswith('{"id": "1m"')
    with pytest.raises(BystanderError, match=r"cannot be written as \.xls"):
        call_command("export", "office", "items", "--out", tmp_path / "items.xls")


def test_an_items_column_keeps_its_cells_and_meaning_whatever_its_name(make_study, tmp_path):
    items = "id,text,actor,credit,kind,simulated\n1,a,Al,Bo,gift,no\n"
    study = make_study(items=items, credit="By Ann.", is_simulation=True)

    [row] = written(study, "items", tmp_path / "items.jsonl")
    about = {row["name"]: row["description"] for row in exported(study, "codebook") if row["table"] == "items"}

    assert [row[name] for name in ("credit", "study.credit", "simulated")] == ["Bo", "By Ann.", "no"]
    assert {about[name] for name in ("credit", "kind", "simulated")} == {"A column of the items file."}
    assert about["study.simulated"].startswith("Marks a simulation")


def test_a_file_with_identifiers_is_for_its_owner_alone(study, tmp_path):
    call_command("export", study.slug, "participants", "--identifiers", "--out", str(tmp_path / "people.csv"))

    assert (tmp_path / "people.csv").stat().st_mode & 0o777 == 0o600
