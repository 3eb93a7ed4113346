import gzip
from collections import Counter
from statistics import mean

import pytest
from django.core.management import call_command

from annotation.errors import BystanderError
from annotation.files.normreact.layout import release_layout
from annotation.imports.importing import import_ratings
from annotation.imports.normreact_release import import_release, read_release
from annotation.models import Respondent, Study
from annotation.respondents.queries import model_facts
from tests.support.raters import Rater
from tests.support.studies import exported, read_csv
from tests.support.tables import csv_text, sample, saved, stored

pytestmark = pytest.mark.django_db

TIES = ("strong", "weak", "stranger")
PICKS = ("Shame", "Guilt", "Embarrasment", "Contempt", "Anger", "Disgust", "Compassion", "Pride")


def imported(*paths, **options):
    return import_release(read_release(paths, **options), actor="test")


def samples(*names):
    return [sample(f"normreact/{name}.csv") for name in names]


def totals(rows, measure):
    return [sum(row[f"{measure}.{tie}"] == "1" for row in rows) for tie in TIES]


def test_the_stimuli_alone_make_a_study_that_is_ready_to_field():
    study, summary = imported(*samples("stimuli"))
    call_command("study", "open", study.slug)

    items = list(study.items.all())
    assert (summary, len(items), len({item.scenario for item in items})) == (None, 14, 7)
    assert len({item.columns["foundation"] for item in items}) == 5
    assert "sanctity-degradation" in {item.columns["foundation"] for item in items}
    assert Rater(study).finish().respondent.responses.count() == 3


def test_the_human_sample_has_the_counts_in_its_readme():
    study, summary = imported(*samples("human"))

    rows = exported(study, "wide")
    assert (summary.people, summary.responses, summary.items) == (8, 24, 10)
    assert sum(cell != "0" for row in rows for name, cell in row.items() if name.startswith("emotion.")) == 175
    assert Counter(row["scenario"] for row in rows) == {"1": 6, "3": 5, "4": 6, "5": 4, "6": 2, "7": 1}
    assert [mean(int(row[key]) for row in rows) for key in ("inappropriate", "wrong")] == [77 / 24, 79 / 24]
    people = list(Respondent.objects.values_list("demographics", flat=True))
    assert Counter(map(len, people)) == {4: 7, 3: 1}
    assert {"gender": "woman", "age": "25-34", "race": "white", "education": "bachelor"} in people
    assert "R_INVENTED" not in str([exported(study, table) for table in ("ratings", "participants", "audit")])


@pytest.mark.parametrize(
    ("source", "count", "would", "should", "nothing", "self_regulation", "other_regulation"),
    [
        ("rater-", 24, [16, 13, 11], [13, 12, 7], [4, 9, 13], 23, [18, 18, 20]),
        ("claude", 10, [7, 10, 6], [10, 9, 3], [1, 0, 4], 9, [9, 10, 9]),
        ("llama", 10, [9, 8, 5], [9, 6, 7], [0, 2, 5], 9, [10, 10, 8]),
    ],
)
def test_the_combined_sample_has_the_counts_in_its_readme(
    source, count, would, should, nothing, self_regulation, other_regulation
):
    study, _ = imported(*samples("stimuli", "human_and_models"))

    rows = [row for row in exported(study, "wide") if row["respondent"].startswith(source)]

    assert len(rows) == count
    assert [totals(rows, name) for name in ("sanction.would", "sanction.should")] == [would, should]
    assert [totals(rows, name) for name in ("inaction.would", "other_regulation.emotion")] == [
        nothing,
        other_regulation,
    ]
    assert sum(row["self_regulation.emotion.actor"] == "1" for row in rows) == self_regulation
    assert sum(row["sanction.should.stranger"] == "" for row in rows) == (source == "claude")


def test_the_raw_sample_has_the_counts_in_its_readme_and_agrees_with_the_combined_one():
    study, summary = imported(*samples("stimuli", "model_raw"), models={"": "llama"})

    assert (summary.responses, totals(exported(study, "wide"), "sanction.would")) == (13, [12, 11, 7])
    assert sorted(summary.notes) == [
        "Answers of no emotion, stored as nothing picked: 2.",
        "Emotions off the list, left out: 10.",
        "Failed calls, which have no answers: 1.",
    ]
    assert import_ratings(study, *samples("human_and_models"), actor="") == (34, 10)
    assert import_ratings(study, *samples("human"), actor="") == (0, 24)


@pytest.mark.slow
def test_one_command_gives_the_study_the_baseline_and_the_report_with_their_credit(tmp_path):
    call_command("import-release", sample("normreact"), "--model", "model_raw.csv=llama", "--out", tmp_path)

    assert "CC BY-SA 4.0" in read_csv(tmp_path / "baseline.csv")[0]["credit"]
    assert "CC BY-SA 4.0" in (tmp_path / "report.html").read_text()
    assert {row["source"] for row in read_csv(tmp_path / "results.csv")} >= {"human", "claude", "llama"}


def table(*rows):
    return [list(rows[0]), *(row.values() for row in rows)]


def stimuli():
    twins = {
        f"{what}-{twin}": name
        for twin, name in (("male", "Al"), ("female", "Bea"))
        for what in ("stimuli", "norm-target in stimuli")
    }
    return table({"ID": "1.0", "MFT": "sancticity-degradation", **twins})


def single_answers(value):
    return {entry.columns[-1]: value for entry in release_layout().questions.values()}


def processed(source="human", **changes):
    rating = {"ID": 1, "stimuli": "Al", "actor": "Al", "actor_gender": "male", "label_type": source, "human_id": "R_1"}
    rating |= {"age": "41.0", "education": "Circus school"} | single_answers("2") | changes
    roles = [columns.type for columns in release_layout().roles.values()]
    return table(*(rating | {"emotion_type": r, "emotion": p, "strength_value": 1} for r in roles for p in PICKS))


def raw_run(**changes):
    row = {"ID": 1, "stimuli": "Bea", "actor": "Bea", "gender": "female"} | single_answers("4.0")
    for columns in release_layout().roles.values():
        row |= {columns.picks: "{'emotions': ['Anger', 'Pride']}", columns.strengths: "{'Anger': 3}"}
    return table(row | changes)


@pytest.fixture
def download(tmp_path):
    files = {
        "human/data/stimuli.csv": stimuli(),
        "human/data/other.csv": [["not", "read"]],
        "data/processed/NormReact_analysis.csv.gz": processed(norm_wrongness="Extremly") + processed("gemma")[1:],
        "data/raw/main/run.csv": raw_run(),
    }
    for name, rows in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(csv_text(rows).encode()))
    return tmp_path


def test_a_downloads_folder_is_read_and_a_repeat_changes_nothing(download, capsys):
    call_command("import-release", download, "--preview")
    assert not Study.objects.exists()
    for _ in range(2):
        call_command("import-release", download)

    study, printed = Study.objects.get(), capsys.readouterr().out
    assert "Responses added to normreact-release: 0. Already there: 2." in printed
    assert "run.csv was passed over" in printed
    assert "Raters whose education fits no option, left blank: 1." in printed
    (_, _, _, model), (_, item, _, person) = stored()
    assert (item, person["wrong"], person["would.weak"], len(person)) == ("1-m", "5", "avoid", 40)
    assert model["emotion.actor.embarrassment"] == "1"
    assert (model_facts(study)["gemma"].group, model_facts(study)["gemma"].temperature) == ("open", 0)


def test_a_raw_run_needs_a_label_and_a_pick_with_no_strength_is_missing(download):
    study, _ = imported(download)
    path = download / "data/raw/main/run.csv"

    with pytest.raises(BystanderError, match="does not name the model"):
        call_command("import", study.slug, path)
    call_command("import", study.slug, path, "--model", "a run")

    answers = stored()[0][3]
    assert [answers.get(f"emotion.weak.{pick}") for pick in ("anger", "pride", "guilt")] == ["3", None, "0"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (processed()[:-1], "line 2: The rating that starts here has 31 rows, and needs 32"),
        (processed()[:-1] + processed(norm_wrongness=3)[-1:], "line 33: Column 'norm_wrongness' differs from line 2"),
        (processed(friends_reaction="Shrug"), "line 2: Column 'friends_reaction': 'Shrug' is not one of"),
        (processed(ID=2), "line 2: The study has no item '2-m'"),
        (raw_run(actor_emotions="print(1)"), r"line 2: Column 'actor_emotions': 'print\(1\)' is not a Python dict"),
        (raw_run(actor_emotions="[" * 2_001), "over the limit of 2,000 characters"),
        (raw_run(actor_emotion_strength="{'Anger': 7}"), "Column 'actor_emotion_strength': '7' is not one of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_release_makes_no_study(tmp_path, rows, message):
    with pytest.raises(BystanderError, match=message):
        imported(saved(tmp_path / "s.csv", stimuli()), saved(tmp_path / "r.csv", rows), models={"": "bot"})

    assert not Study._base_manager.exists()


def test_the_release_does_not_go_into_another_study(study, download):
    with pytest.raises(BystanderError, match="exists, with other items"):
        imported(download, slug="office")
    with pytest.raises(BystanderError, match="bystander import-release"):
        import_ratings(study, download / "data/processed/NormReact_analysis.csv.gz", actor="")


def test_the_papers_population_is_named_only_with_its_raters():
    with_people, _ = imported(*samples("human"))
    to_field, _ = imported(*samples("stimuli"), slug="to-field")

    assert ("US raters from Prolific" in with_people.spec.population, to_field.spec.population) == (True, "")
