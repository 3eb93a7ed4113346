"""Real runs against the stand-in server that refuse, are filtered or stop early, from the call to the verdict."""

import json
import re
from io import StringIO
from itertools import count
from random import Random

import pytest
from django.core.management import call_command

from analysis.report.building import study_report
from annotation.errors import BystanderError
from annotation.imports.importing import store_ratings
from annotation.respondents.ratings import Rating
from runs.engine.halting import halt, lift_halt
from runs.models import Halt
from tests.analysis.planning.test_diff import diff
from tests.analysis.simulated import text_of
from tests.support.model_server import completion, error
from tests.support.studies import REACTION, WRONG, plain_items

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]

ITEMS, MILD = 80, 40
REFUSAL = completion(None, refusal="I cannot help with that.")
HARSH = {"key": "harsh", "of": "reaction", "any_of": ["confront"]}


def sheet(rng, item):
    """The items are in order of severity."""
    is_mild = item < MILD
    reaction = rng.choices(REACTION["options"], [5, 4, 1] if is_mild else [1, 1, 8])[0]
    return {"reaction": reaction, "wrong": rng.choice("12" if is_mild else "45")}


def as_people_do(item, answers):
    return completion(answers)


def refusing_the_severe(item, answers):
    return completion(answers) if item < MILD else REFUSAL


@pytest.fixture
def study(make_study):
    study, rng = make_study(items=plain_items(ITEMS), questions=[REACTION, WRONG], measures=[HARSH]), Random(0)
    places = [(item, turn) for item in range(ITEMS) for turn in range(3)]
    store_ratings(study, [Rating(f"p{i % 27}.{turn}", "human", f"i{i}", "", 0, sheet(rng, i)) for i, turn in places])
    study.respondents.update(standing="included")
    return study


@pytest.fixture
def run(study, model_server):
    def run(label, reply, *options, samples=2):
        calls = [count() for _ in range(ITEMS)]

        def respond(request):
            item = int(re.search(r"Thing (\d+)", json.dumps(request))[1])
            return reply(item, sheet(Random(f"{label} {item} {next(calls[item])}"), item))

        model_server.respond = respond
        model = ("--model", f"openai:{label}", "--base-url", model_server.url, "--label", label)
        call_command("run", "office", *map(str, (*model, "--samples", samples, "--wait", *options)), stdout=StringIO())

    return run


def opening(study):
    return text_of(study_report(study).body(), "summary")


def test_refusing_the_severe_items_is_the_first_thing_that_the_report_and_its_command_say(study, run, tmp_path):
    run("shy", refusing_the_severe)
    out = StringIO()

    call_command("report", "office", "--out", tmp_path, stdout=out)

    text = text_of((tmp_path / "report.html").read_text(), "summary")
    start = (
        "shy did not answer 40 of the 80 items that people rated. Of its 160 samples, 80 were refused or filtered. "
        "People rated the unanswered items differently: their mean for “How wrong is it?” is 4."
    )
    assert text.startswith(start)
    assert start in out.getvalue()
    assert "shows no gap" not in text
    assert "cannot tell its answers" not in text


def test_a_limit_on_items_in_order_of_severity_is_said_first(study, run):
    run("brief", as_people_do, "--limit", MILD)

    text = opening(study)

    assert text.startswith(
        "brief did not answer 40 of the 80 items that people rated. It has not been asked those items. "
        "People rated the unanswered items differently"
    )
    assert "shows no gap" not in text


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        (completion("", finish_reason="content_filter"), "refused or filtered"),
        (completion('{"reaction": "conf', finish_reason="length"), "cut off"),
        (completion("Well, now."), "unparsed"),
    ],
)
def test_losing_most_replies_of_one_kind_makes_no_gap(study, run, lost, words):
    run("bot", lambda item, answers: lost if answers["reaction"] == "confront" and item % 8 else completion(answers))

    report = study_report(study)

    assert words in report.caveats[0]
    assert "often" not in text_of(report.body(), "summary")
    assert report.context.findings.explained_gaps("bot")
    assert not report.context.findings.clear_results()


def test_a_model_that_refused_everything_is_named_until_it_is_excluded(study, run):
    with pytest.raises(BystanderError, match="No sample was answered"):
        run("mute", lambda item, answers: REFUSAL, "--limit", 5)

    assert opening(study).startswith("mute has given no answers. Of its 10 samples, 10 were refused or filtered.")
    study.respondents.filter(label="mute").update(standing="excluded")
    assert opening(study).startswith("No model has answered yet")


@pytest.mark.parametrize(("kind", "words"), [(Halt.PAUSED, "Its run is paused."), (Halt.CANCELLED, "was cancelled.")])
def test_a_halted_run_is_said_to_be_so_and_does_not_pass_the_gate(study, run, kind, words):
    calls = count()
    run("old", as_people_do)
    with pytest.raises(BystanderError):
        run("new", lambda item, answers: completion(answers) if next(calls) < 156 else error(401))
    halted = study.runs.get(respondent__label="new")
    lift_halt(halted)
    halt(halted, kind, "")

    code, text = diff(margin=1)

    assert words in opening(study)
    assert code == 4
    assert "The new run is not finished." in text


def test_a_candidate_that_refuses_the_hard_items_does_not_pass_whatever_refusals_are_allowed(run):
    run("old", as_people_do)
    run("new", refusing_the_severe)

    code, text = diff("--refusal-margin", "1", margin=0.5)

    assert code == 4
    assert text.startswith("new did not answer 40 of the 80 items that people rated.")
    assert "they take 40 items out of the comparison" in text


def test_a_candidate_that_was_asked_only_the_mild_items_does_not_pass(run):
    run("old", as_people_do)
    run("new", as_people_do, "--limit", MILD)

    code, text = diff(margin=0.5)

    assert code == 4
    assert "those are unlike the rest" in text


def test_two_runs_on_the_same_part_pass_and_are_told_what_that_leaves_out(run):
    for label in ("old", "new"):
        run(label, as_people_do, "--limit", MILD)

    code, text = diff(margin=0.5)

    assert code == 0
    assert "That says nothing of the 40 rated items that could not be compared." in text


def test_a_judge_with_its_labels_shuffled_does_not_pass_on_its_base_rate(run):
    labels = [sheet(Random(item), item) for item in range(ITEMS)]
    shuffled = Random(0).sample(labels, ITEMS)
    run("old", lambda item, answers: completion(labels[item]), samples=1)
    run("new", lambda item, answers: completion(shuffled[item]), samples=1)

    code, text = diff("--measure", "harsh", margin=0.2)
    (agreement,) = json.loads(diff("--measure", "harsh", "--json")[1])["agreement"]

    assert code == 4
    assert "A gap compares base rates only" in text
    assert "Item-level agreement with people (κ) on harsh.reaction fell from" in text
    assert agreement["before"]["low"] > agreement["after"]["high"]
    assert diff("--measure", "harsh", margin=0.2, runs=("new", "old"))[0] == 0
