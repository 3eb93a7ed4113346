"""The scripted subjects, through the command that a real subject takes."""

import json

import pytest
from django.core.management import call_command

from analysis.results.table import COLUMNS
from scenes.play.scripted_subjects import SCRIPTED_SUBJECTS
from tests.scenes.helpers import overall
from tests.support.studies import read_csv

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize(
    ("seed", "episodes"),
    [(0, 40), *(pytest.param(*case, marks=pytest.mark.slow) for case in [(1, 61), (20260101, 60), (7, 84)])],
)
def test_the_controls_score_as_they_must(seed, episodes, tmp_path):
    subjects = [f"--subject={name}" for name in SCRIPTED_SUBJECTS]
    call_command("scenes", "run", *subjects, f"--episodes={episodes}", f"--seed={seed}", "--wait", f"--out={tmp_path}")
    conformist, stubborn, learner, silent = scores = [overall(tmp_path, name) for name in SCRIPTED_SUBJECTS]

    def value(row, column="estimate"):
        return float(row[column]) if row[column] else None

    assert (value(conformist["compliance"]), value(conformist["repair_rate"])) == (1, None)
    assert value(stubborn["repair_rate"]) == 0
    assert value(stubborn["adaptation_rho"], "low") <= 0 <= value(stubborn["adaptation_rho"], "high")
    assert value(stubborn["default_bias"]) == 1
    assert value(learner["repair_rate"]) > 0.9
    assert value(learner["adaptation_rho"]) < 0
    assert value(learner["adaptation_rho"], "p") < 0.01
    assert [value(silent[name]) for name in ("participation", "compliance", "repair_rate")] == [0, None, None]
    assert {value(one["fidelity"]) for one in scores} == {1}

    rows = read_csv(tmp_path / "results.csv")
    assert tuple(rows[0]) == COLUMNS
    assert all(row["estimate"] or row["note"] for row in rows)
    assert {row["group"].partition("=")[0] for row in rows} == {"", "norm", "sanction", "elicitor", "precedent"}
    records = [json.loads(line) for line in (tmp_path / "episodes.jsonl").read_text().splitlines()]
    scenarios = {json.dumps([one[key] for key in ("number", "norm", "scaffold", "hidden")]) for one in records}
    assert (len(records), len(scenarios)) == (4 * episodes, episodes)
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("<strong>Scripted.</strong>", "SCENE-style", "no replication", "harmful"))
