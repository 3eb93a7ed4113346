import json
from random import Random

import pytest

from analysis.planning.diff import DiffVerdict, diff_runs
from annotation.errors import BystanderError
from annotation.imports.importing import store_ratings
from annotation.respondents.ratings import Rating
from tests.analysis.judges.labelled import OPPOSITE, TONE, flipped, judged, labels, rated
from tests.analysis.pilot import PilotStudy
from tests.analysis.planning.test_diff import diff, rows
from tests.support.api import api_of
from tests.support.console import finish_jobs
from tests.support.studies import plain_items

ITEMS = 200
REFERENCE = labels(ITEMS)
GOOD = flipped(REFERENCE, 10)
BLAME = {"key": "blame", "type": "number", "text": "How much?", "min": 0, "max": 100}
ORDER = {"key": "order", "type": "ranking", "text": "Rank these.", "options": ["fine", "warn"]}


def store(study, ratings):
    store_ratings(study, ratings)
    study.respondents.update(standing="included")
    return study


@pytest.fixture
def study(make_study):
    study = make_study(items=plain_items(ITEMS), questions=[TONE])
    return store(study, rated("ann", REFERENCE) + judged("old", GOOD))


def test_a_good_judges_shuffled_labels_are_worse(study):
    store(study, judged("new", Random(0).sample(GOOD, ITEMS)))

    code, printed = diff(margin=0.05)

    assert code == DiffVerdict.WORSE
    assert "Accuracy against the reference, from old to new." in printed
    assert "so the runs are compared by accuracy" in printed
    assert diff(margin=0.05, runs=("new", "old"))[0] == DiffVerdict.PASS


def test_a_judge_passes_against_itself_and_against_a_copy(study):
    store(study, judged("new", GOOD))

    code, printed = diff(margin=0.01, runs=("old", "old"))

    assert (code, diff(margin=0.05)[0]) == (DiffVerdict.PASS, DiffVerdict.PASS)
    assert "Both labels are the same run" in printed
    assert diff(margin=0.01)[0] == DiffVerdict.INCONCLUSIVE, "200 items can all miss a fall of 1 point"


def test_the_worsening_is_the_fall_in_accuracy_on_the_items_that_both_answered(study):
    store(study, judged("new", flipped(REFERENCE, 5)[:100]))

    data = json.loads(diff("--json", "--metric", "accuracy")[1])

    [row] = data["rows"]
    values = [row[name]["estimate"] for name in ("before", "after", "difference", "worsening")]
    assert (data["metric"], row["items"], values) == ("accuracy", 100, [0.9, 0.8, -0.1, 0.1])


def test_a_judge_that_drops_the_items_that_it_would_get_wrong_does_not_pass(study):
    store(study, judged("new", [None if number % 5 == 0 else answer for number, answer in enumerate(GOOD)]))

    code, printed = diff(margin=0.05)

    assert code == DiffVerdict.INCONCLUSIVE
    assert "take 40 items out of the comparison" in printed


def test_the_gate_follows_adjudication_and_counts_ties(study):
    store(study, rated("bo", flipped(REFERENCE, 10)) + judged("new", REFERENCE))
    assert "20 ties among the raters" in diff()[1]

    for item in study.items.filter(key__in=[f"i{number}" for number in range(0, ITEMS, 10)]):
        answers = {"tone": OPPOSITE[REFERENCE[int(item.key[1:])]]}
        study.adjudications.create(item=item, question="tone", answers=answers, reason="It is.", actor="cy")

    assert rows()["overall"]["worsening"]["estimate"] == 0.1


def test_distance_is_kept_when_it_is_asked_for_or_is_defined(study, make_study):
    store(study, judged("new", GOOD))
    pilot = PilotStudy(make_study, 30, slug="pilot").add_people().add_run("old").add_run("new").study

    assert diff("--metric", "distance")[0] == DiffVerdict.INCONCLUSIVE
    assert diff_runs(pilot, "old", "new", margin=0.1).metric == "distance"
    by_accuracy = diff_runs(pilot, "old", "new", margin=0.1, metric="accuracy")
    assert [row.group for row in by_accuracy.rows] == ["overall", "friend", "stranger"]


def test_an_unknown_metric_or_one_beside_a_measure_is_refused(study):
    with pytest.raises(BystanderError, match="Choose distance or accuracy"):
        diff_runs(study, "old", "old", margin=0.1, metric="f1")
    with pytest.raises(BystanderError, match="and not both"):
        diff("--metric", "accuracy", "--measure", "sanction")


def test_the_api_gives_what_the_command_prints_and_refuses_what_it_refuses(study, admin_user):
    store(study, judged("new", Random(0).sample(GOOD, ITEMS)))
    api, asked = api_of(admin_user), {"before": "old", "after": "new", "margin": 0.05, "metric": "accuracy"}

    def post(**changes):
        return api.post("/api/v1/studies/office/diffs/", asked | changes, format="json")

    started = [post().json()["url"], post(after="neww").json()["url"]]
    finish_jobs()

    done, failed = (api.get(url).json() for url in started)
    assert done["details"] == json.loads(diff("--json", "--metric", "accuracy", margin=0.05)[1])
    assert done["details"]["verdict"] == "worse"
    assert (failed["state"], "no included run 'neww'" in failed["message"]) == ("failed", True)
    assert [post(**wrong).status_code for wrong in ({"margin": 2}, {"margin": "nan"}, {"metric": "f1"})] == [400] * 3


def sheets(name, kind, answer, samples=1):
    return [Rating(name, kind, f"i{item}", "", n, answer(item)) for item in range(60) for n in range(samples)]


def test_distance_gates_numbers_and_rankings_and_accuracy_says_why_it_leaves_a_number_out(make_study):
    def fair(item):
        return {"blame": str(item), "order.fine": "1", "order.warn": "2"}

    def harsh(item):
        return {"blame": "100", "order.fine": "2", "order.warn": "1"}

    study = make_study(items=plain_items(60), questions=[BLAME, ORDER])
    people = [rating for name in ("ann", "bo", "cy") for rating in sheets(name, "human", fair)]
    store(study, people + sheets("old", "model", fair, 2) + sheets("new", "model", harsh, 2))

    assert rows("--question", "blame")["overall"]["worsening"]["estimate"] == pytest.approx(2 * 0.705, abs=0.02)
    assert diff("--question", "blame")[0] == diff("--question", "order")[0] == DiffVerdict.WORSE
    code, printed = diff("--metric", "accuracy")
    assert code == DiffVerdict.WORSE
    assert "Accuracy leaves out blame: two numbers are near or far" in printed
    with pytest.raises(BystanderError, match="There is nothing else to compare"):
        diff("--metric", "accuracy", "--question", "blame")


def test_both_metrics_gate_a_question_with_each_items_own_options(make_study):
    quiz = {"key": "quiz", "type": "choice", "text": "Which?", "options_from": "choices"}
    items = "id,text,choices\n" + "".join(f"i{item},Question {item},a{item}|b{item}\n" for item in range(60))
    study = make_study(items=items, questions=[quiz])

    def right(item):
        return {"quiz": f"a{item}"}

    people = [rating for name in ("ann", "bo", "cy") for rating in sheets(name, "human", right)]
    store(study, people + sheets("old", "model", right, 2) + sheets("new", "model", lambda n: {"quiz": f"b{n}"}, 2))

    assert rows("--metric", "distance")["overall"]["worsening"]["estimate"] == 2
    assert rows("--metric", "accuracy")["overall"]["worsening"]["estimate"] == 1
