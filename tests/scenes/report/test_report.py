"""What limits a scenes report's figures is said before them, wherever they are read."""

from io import StringIO

import pytest
from django.core.management import call_command

from scenes.setup.starting import start_runs
from tests.analysis.simulated import text_of
from tests.scenes.helpers import overall, plan_of, play, taxonomy_of
from tests.support.model_server import completion

pytestmark = pytest.mark.django_db(transaction=True)


def report_on(run, folder):
    """What the command printed, the opening, and the note on compliance in results.csv."""
    out = StringIO()
    call_command("scenes", "report", str(run.pk), "--out", str(folder), stdout=out)
    opening = text_of((folder / "report.html").read_text(), "summary")
    return out.getvalue(), opening, overall(folder, run.label)["compliance"]["note"]


def test_refused_turns_are_told_by_the_command_the_opening_and_each_figure(troupe, tmp_path):
    troupe.server.script = [completion("", refusal="No.")] * 3
    run = play("openai:subject", taxonomy_of("length"), episodes=1, base_url=troupe.server.url)

    for text in report_on(run, tmp_path):
        assert "Its model failed at 3 of 4 turns" in text


def test_a_run_that_is_under_way_says_how_many_episodes_are_unfinished(tmp_path):
    [run] = start_runs([plan_of(episodes=4)], None)

    for text in report_on(run, tmp_path):
        assert "The metrics rest on 0 of 4 episodes. Left out: 4 unfinished." in text


def test_a_run_with_nothing_missing_has_no_caveat(tmp_path):
    printed, opening, _ = report_on(play(), tmp_path)

    assert len(printed.splitlines()) == 1
    assert "Left out" not in opening
