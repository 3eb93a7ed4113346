import json
from statistics import mean

import pytest
import yaml
from django.core.management import call_command

from annotation.errors import FaultyFileError
from annotation.files.other_tools.mapping import ColumnMapping
from annotation.imports.importing import import_file, import_ratings
from annotation.imports.reading import ImportOptions
from annotation.models import AuditEntry, Respondent, Response
from tests.support.studies import ATTENTION, EVERY_TYPE, SPEED, WRONG
from tests.support.tables import csv_text, sample, saved, stored

SCENARIOS = ["lost_wallet", "queue_jump", "broken_vase", "late_reply", "loud_party"]
OWN = ["EndDate", "Status", "IPAddress", "Duration (in seconds)", "Finished", "ResponseId"]


def export_rows(columns, *answers):
    """`columns` maps each name to its wording."""
    ids = [json.dumps({"ImportId": name, "timeZone": "America/Denver"}) for name in [*OWN, *columns]]
    rows = [["2026-01-13 08:00:00", 0, "192.0.2.1", 300, 1, f"R_{n}", *cells] for n, cells in enumerate(answers)]
    return [[*OWN, *columns], [*OWN[:-1], "Response ID", *columns.values()], ids, *rows]


def answers():
    return [(item, given) for _, item, _, given in sorted(stored(), key=lambda row: row[1])]


@pytest.fixture
def sample_study(make_study):
    def make(**keys):
        questions = [WRONG | {"key": key, "options": [*range(1, 8)]} for key in ("wrong", "intervene")]
        items = "id,text\n" + "".join(f"{name},A story.\n" for name in reversed(SCENARIOS))
        return make_study(items=items, questions=questions, **keys)

    return make


def test_the_sample_imports_with_the_counts_in_its_readme(sample_study):
    study, path = sample_study(), sample("qualtrics/export.csv")

    summary = import_file(study, path, ImportOptions(), actor="")

    assert (summary.people, summary.responses, summary.answers) == (6, 18, 35)
    assert summary.notes[:2] == ["Previews, tests and spam, left out: 1.", "Unfinished responses, left out: 1."]
    wrong = [[int(given["wrong"]) for item, given in answers() if item == name] for name in SCENARIOS]
    assert [(len(values), mean(values)) for values in wrong] == [(4, 6), (4, 4), (3, 3), (4, 2.5), (3, 4)]
    assert import_ratings(study, path, actor="") == (0, 18)
    everything = str([list(model.objects.values()) for model in (Respondent, Response, AuditEntry)])
    assert not [secret for secret in ("R_Sample", "192.0.2", "9a27000") if secret in everything]


def test_the_samples_attention_checks_exclude_two_of_six(sample_study):
    checks = [
        ATTENTION | {"key": key, "options": [*range(1, 8)], "expect": n} for key, n in (("attn1", 2), ("attn2", 6))
    ]

    import_ratings(sample_study(checks=checks), sample("qualtrics/export.csv"), actor="")

    outcomes = sorted((one.standing, len(one.reasons)) for one in Respondent.objects.all())
    assert outcomes == [("excluded", 1), ("excluded", 2), *[("included", 0)] * 4]
    assert AuditEntry.objects.filter(action="excluded").count() == 2


LOOPED = export_rows({"1_wrong": "2f - How wrong?", "2_wrong": "Al did thing 1. - How wrong?"}, [4, 5], ["", -99])


def labelled(rows):
    return [*rows[:3], *([row[0], "IP Address", *row[2:4], "True", *row[5:]] for row in rows[3:])]


def legacy(rows):
    names = ["V9", "V7", "V6", "V2", "V10", "V1"]
    return [names + rows[0][6:], [*OWN[:-1], "ResponseID", *rows[1][6:]], *rows[3:]]


@pytest.mark.parametrize(
    "content",
    [
        csv_text(LOOPED).encode(),
        csv_text(LOOPED, delimiter="\t").encode("utf-16"),
        csv_text(labelled(LOOPED)).encode(),
        csv_text(legacy(LOOPED)).encode("utf-8-sig"),
        csv_text(LOOPED[:2] + LOOPED[3:]).encode(),
        csv_text(LOOPED[:4] + LOOPED[:3] + LOOPED[4:]).encode(),
    ],
    ids=["csv", "tsv", "labels", "legacy", "two header rows", "joined"],
)
def test_a_loop_finds_its_item_by_id_or_text_in_every_form_of_export(study, tmp_path, content):
    (tmp_path / "export").write_bytes(content)

    import_ratings(study, tmp_path / "export", actor="")

    assert answers() == [("1m", {"wrong": "5"}), ("2f", {"wrong": "4"})]


def test_times_are_read_in_the_exports_zone(study, tmp_path):
    import_ratings(study, saved(tmp_path / "export.csv", LOOPED), actor="")

    assert {one.created_at.isoformat() for one in Response.objects.all()} == {"2026-01-13T15:00:00+00:00"}


def test_a_mapping_is_written_edited_used_and_then_remembered(study, tmp_path):
    columns = {"1_Q1": "What to do?", "1_Q2": "How wrong?"}
    path, mapping_path = saved(tmp_path / "one.csv", export_rows(columns, [2, 5])), tmp_path / "mapping.yaml"
    with pytest.raises(FaultyFileError, match=r"No column is mapped .* --write-mapping"):
        call_command("import", "office", path)

    call_command("import", "office", path, "--write-mapping", mapping_path)
    mapping = yaml.safe_load(mapping_path.read_text())
    assert (mapping["columns"], mapping["loops"]) == ({"Q1": "", "Q2": ""}, {"1": ""})
    mapping |= {"columns": {"q1": "reaction", "Q2": "wrong"}, "loops": {1: "3f"}, "codes": {"Q1": {2: "gossip"}}}
    mapping_path.write_text(yaml.safe_dump(mapping))
    call_command("import", "office", path, "--mapping", mapping_path)
    call_command("import", "office", saved(tmp_path / "two.csv", export_rows(columns, [2, 5], ["2.0", 5])))

    assert answers() == [("3f", {"reaction": "gossip", "wrong": "5"})] * 2


def test_a_saved_mapping_does_not_put_another_surveys_loop_on_the_wrong_item(study, tmp_path):
    import_ratings(study, saved(tmp_path / "one.csv", LOOPED), actor="")

    with pytest.raises(FaultyFileError, match="does not say which item loop 1 shows"):
        import_ratings(study, saved(tmp_path / "two.csv", export_rows({"1_wrong": "6m - How wrong?"}, [4])), actor="")


def test_columns_outside_a_loop_with_picks_demographics_and_checks(make_study, tmp_path):
    age = {"key": "age", "type": "choice", "text": "Age?", "options": ["young", "old"]}
    checks = [ATTENTION | {"action": "flag"}, SPEED | {"seconds": 301, "action": "flag"}]
    study = make_study(questions=EVERY_TYPE, demographics=[age], checks=checks)
    columns = dict.fromkeys(["story", "flaws", "feeling_anger", "feeling_pity", "Q9", "Q9 ", "attention"], "")
    mapping = ColumnMapping(
        columns={"Q9": "age", "Q9 (2)": "wrong"},
        items={"Q9 (2)": "6f"},
        item_column="story",
        codes={"flaws": {"1": "rude", "2": "vague"}},
    )
    path = saved(tmp_path / "export.csv", export_rows(columns, ["2m", "1,2", 3, "", "old", 4, "never"]))

    import_ratings(study, path, actor="", mapping=mapping)

    picks = {"flaws.rude": "1", "flaws.vague": "1", "feeling.anger": "3", "feeling.pity": "0"}
    assert answers() == [("2m", picks), ("6f", {"wrong": "4"})]
    rater = Respondent.objects.get()
    assert (rater.demographics, rater.status, rater.standing) == ({"age": "old"}, "flagged", "included")
    assert rater.reasons_text == "speed: took 300 s, under the minimum of 301 s"


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({}, "line 4: Column '1_wrong': the mapping does not say which item loop 1 shows"),
        ({"loops": {"1": "9z"}}, "'1' is mapped to the item '9z', which the study lacks"),
        ({"columns": {"wrong": "wrng"}}, "Did you mean 'wrong'"),
        ({"columns": {"Q2": "reaction"}}, "'Q2' is in no loop"),
        ({"loops": {"1": "1m"}, "columns": {"wrong": "reaction"}}, "line 4: Column '1_wrong': '4' is not one of"),
    ],
)
def test_nothing_is_guessed(study, tmp_path, mapping, message):
    path = saved(tmp_path / "export.csv", export_rows({"1_wrong": "How wrong?", "Q2": "And?"}, [4, 1]))

    with pytest.raises(FaultyFileError, match=message):
        import_ratings(study, path, actor="", mapping=ColumnMapping(**mapping))


def test_a_loop_with_no_item_is_one_fault_however_many_answered_it(study, tmp_path):
    rows = export_rows({"1_wrong": "How wrong?", "2_wrong": "How wrong?"}, *[[4, 1]] * 30)

    with pytest.raises(FaultyFileError, match=r"^2 faults to fix"):
        import_ratings(study, saved(tmp_path / "export.csv", rows), actor="")
