"""Which summary leads a study that is of two kinds, or that has too little for the usual one."""

from random import Random

import pytest

from analysis.report.summaries.choosing import lead_of
from annotation.files.study_file.items import ItemRow
from tests.analysis.judges.labelled import flipped, judged, labels, rated, report_of

ALWAYS_WRONG = "bot is always wrong"
TOPICS = {"topic": ["law", "health"]}
HEADLINE = {"measures": [{"key": "bad", "of": "tone", "any_of": ["rude"]}], "headline": {"measures": ["bad"]}}


def summary_of(ratings, *arguments, **keys):
    return lead_of(report_of(ratings, *arguments, **keys).context).summary


def by_topic(count):
    return [ItemRow(f"i{item}", "A text.", "", {"topic": TOPICS["topic"][item % 2]}) for item in range(count)]


def crowd(truth, raters, slips=0.0):
    rng = Random(0)
    opposites = flipped(truth, 1)
    return [
        rating
        for rater in range(raters)
        for rating in rated(f"r{rater}", [pair[rng.random() < slips] for pair in zip(truth, opposites, strict=True)])
    ]


@pytest.mark.parametrize(
    ("items", "raters", "keys"),
    [(60, 1, {"factors": TOPICS}), (60, 3, {"factors": TOPICS}), (12, 25, {}), (5, 12, {}), (40, 1, HEADLINE)],
)
def test_a_judge_that_is_always_wrong_is_called_so_first(items, raters, keys):
    truth = labels(items)
    ratings = crowd(truth, raters) + judged("bot", flipped(truth, 1)) + judged("good", truth)

    assert summary_of(ratings, items=by_topic(items), **keys).findings[0].startswith(ALWAYS_WRONG)


def test_an_opinion_in_a_poll_is_not_called_wrong():
    truth = labels(10)

    first = summary_of(crowd(truth, 200, slips=0.3) + judged("bot", flipped(truth, 1))).findings[0]

    assert first == "bot answers these 10 items differently from people."


def test_factors_on_one_raters_labels_do_not_hide_the_accuracy():
    truth = labels(60)

    summary = summary_of(rated("ann", truth) + judged("bot", truth), items=by_topic(60), factors=TOPICS)

    assert "100% of the time" in summary.findings[0]


def test_a_good_judge_leaves_a_headline_its_lead():
    truth = labels(40)

    assert "of the time" not in summary_of(rated("ann", truth) + judged("bot", truth), **HEADLINE).findings[0]


def test_a_judge_below_chance_is_told_though_three_raters_often_disagree():
    truth = labels(60)
    samples = [rating for sample in range(3) for rating in judged("bot", flipped(truth, 1), sample=sample)]

    assert summary_of(crowd(truth, 3, slips=0.2) + samples).findings[0].startswith("bot is worse than always")


def test_scores_that_run_against_peoples_are_told_with_one_answer_an_item():
    score = {"key": "score", "type": "number", "text": "Score?", "min": 0, "max": 100, "step": 1}
    given = [str(30 + item) for item in range(41)]
    ratings = rated("ann", given, key="score") + judged("bot", given[::-1], key="score")

    summary = summary_of(ratings, [score])

    assert summary.findings[0] == "bot tends to rate highest the items that people rate lowest."
    assert [entry.estimate.value for entry in summary.ranking.entries] == [-1]


def test_a_mistake_on_an_image_says_what_it_shows():
    truth = labels(20)
    items = [ItemRow(f"i{n}", "Look.", "", {"photo": f"{n}.png", "photo_alt": f"Zebra {n}"}) for n in range(20)]

    body = report_of(rated("ann", truth) + judged("bot", flipped(truth, 20)), items=items, image="photo").body()

    assert "[Zebra 0]" in body.split('id="mistakes"')[1].split("</section>")[0]
