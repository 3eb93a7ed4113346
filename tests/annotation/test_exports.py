import pytest
from django.core.management import call_command

from annotation.imports import import_ratings
from tests.support.raters import Rater
from tests.support.studies import ATTENTION, COMMENT, REACTION, exported, parse_csv, plain_items, write_ratings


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


@pytest.mark.parametrize("comment", ["=1+1", "+SUM(A1)", "-2+3", "@cmd"])
def test_a_formula_is_exported_as_text_and_stored_as_typed(make_study, comment):
    study = make_study(items=plain_items(1), questions=[COMMENT])

    rater = Rater(study).finish({"comment": comment})

    assert [row["value"] for row in exported(study, "ratings")] == [f"'{comment}"]
    assert rater.respondent.responses.get().answers == {"comment": comment}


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
