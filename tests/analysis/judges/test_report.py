import csv
from io import StringIO
from random import Random

import pytest
from django.core.management import call_command

from analysis.judges.mistakes import mistake_rows
from analysis.report.building import Report
from analysis.report.summaries.judges import judge_summary
from annotation.exports.tables import write_export
from annotation.imports.importing import store_ratings
from tests.analysis.judges.labelled import (
    TONE,
    dataset_of,
    flipped,
    judged,
    labels,
    longer,
    pair_dataset,
    preferred,
    rated,
    report_of,
)
from tests.analysis.simulated import text_of
from tests.support.studies import plain_items

REFERENCE = labels(100)
PEOPLE = rated("ann", REFERENCE)
GOOD, WRONG = flipped(REFERENCE, 10), flipped(REFERENCE, 1)
GUESS = "always answering “polite”, which would be right 60% of the time."


def findings(ratings):
    return judge_summary(report_of(ratings).context).findings


def test_a_judge_that_is_always_wrong_is_called_so_in_the_first_sentence():
    first_screen = text_of(report_of(PEOPLE + judged("bot", WRONG)).body(), "answer")

    assert "bot is always wrong: it never gives the same answer as people. Even always answering" in first_screen


def test_it_is_called_so_first_among_better_judges_and_with_many_samples_and_noisy_raters():
    raters = [rating for n in range(3) for rating in rated(f"r{n}", REFERENCE if n else flipped(REFERENCE, 2))]
    models = [r for n in range(3) for r in judged("bot", WRONG, sample=n) + judged("ace", GOOD, sample=n)]

    first, second, _ = findings(raters + models)

    assert first == "bot is always wrong: it never gives the same answer as most raters."
    assert second == "ace does best: it gives the same answer as most raters 90% of the time."


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (GOOD, ["Asked “Tone”, bot gives the same answer as people 90% of the time.", f"That is better than {GUESS}"]),
        (["polite"] * 100, [f"bot is no better than {GUESS}"]),
        (flipped(WRONG, 5), [f"bot is worse than {GUESS}"]),
    ],
    ids=["good", "constant", "mostly wrong"],
)
def test_a_judge_is_set_against_the_score_to_beat(answers, expected):
    assert findings(PEOPLE + judged("bot", answers))[: len(expected)] == expected


def test_a_judge_that_guesses_is_not_said_to_beat_it():
    assert "bot is better" not in " ".join(said := findings(PEOPLE + judged("bot", Random(0).sample(GOOD, 100))))
    assert said[0].startswith(("bot is no better than", "bot is worse than"))


def test_no_gain_is_claimed_from_a_few_items_or_with_many_answers_missing():
    few = findings(rated("ann", ["polite", "rude"] * 3) + judged("bot", ["polite", "rude"] * 3))
    partial = findings(PEOPLE + judged("bot", REFERENCE[:60]))

    assert few[1].startswith("The items are too few to tell whether it beats")
    assert partial[0].endswith("100% of the time, on the 60 items that it answered.")
    assert partial[1].startswith("Too many of its answers are missing")


def test_judges_that_the_data_cannot_tell_apart_have_no_winner_and_a_useless_one_is_named():
    said = findings(PEOPLE + judged("a", GOOD) + judged("b", flipped(REFERENCE, 9)) + judged("c", ["polite"] * 100))

    assert said[0].startswith("a has the top score, with no clear lead")
    assert said[1] == "c is no better than always answering “polite”."


def test_opinions_with_a_distance_do_not_lead_with_accuracy_and_agreed_labels_do():
    rng = Random(0)
    samples = [rating for n in range(3) for rating in judged("bot", GOOD, sample=n)]
    opinions = [rating for n in range(3) for rating in rated(f"r{n}", rng.sample(REFERENCE, 100))]
    agreed = [rating for n in range(3) for rating in rated(f"r{n}", REFERENCE)]

    of_opinions, of_labels = report_of(opinions + samples), report_of(agreed + samples)

    assert judge_summary(of_opinions.context) is None
    assert 'id="accuracy"' not in of_opinions.body()
    assert any(address.metric == "accuracy" for address in of_opinions.results)
    assert "The judge beside a rater" in text_of(of_labels.body(), "accuracy")


def test_the_sections_give_the_figures_the_matrix_and_the_corrected_rate():
    body = report_of(rated("ann", REFERENCE[:60]) + judged("bot", GOOD)).body()

    assert "bot 90.0%" in text_of(body, "accuracy")
    assert "Said polite Said rude" in text_of(body, "confusion")
    assert "The judge’s raw rate Corrected by people’s labels" in text_of(body, "confusion")
    assert "bot: a wrong answer on 6 items" in text_of(body, "mistakes")


def test_a_judge_that_follows_the_side_is_said_to():
    def choose(item, sides):
        return sides[0] if item % 3 == 0 else longer(item, sides)

    ratings = preferred("ann", "human", longer, 120) + preferred("bot", "model", choose, 120, samples=2)
    report = Report("Pairs", pair_dataset(ratings, 120), is_simulation=False)

    habit = "picks whichever text stands first 67% of the time, and people 50%."
    assert judge_summary(report.context).findings[2] == f"It {habit}"
    assert f"bot {habit}" in text_of(report.body(), "pairs")


def test_mistakes_are_listed_plainest_first_each_with_its_own_samples_reply():
    people = rated("ann", ["rude"] * 3) + rated("bo", ["rude"] * 3) + rated("cy", ["polite", "rude", "rude"])
    model = judged("bot", ["polite", "rude", "polite"]) + judged("bot", ["polite"] * 3, sample=1)

    def replies(label, question_key, item_keys):
        return {(item, sample): f"{label} {question_key} {item} {sample}" for item in item_keys for sample in (0, 1)}

    rows = list(mistake_rows(dataset_of(people + model), replies))

    assert [(row[1], row[5]) for row in rows] == [("i2", 0), ("i2", 1), ("i0", 0), ("i0", 1), ("i1", 1)]
    assert rows[3] == ("bot", "i0", "tone", "rude", "2 of 3 raters", 1, "polite", "bot tone i0 1")


def test_imported_answers_are_listed_beside_the_report_and_in_the_export(make_study, tmp_path):
    study = make_study(items=plain_items(12), questions=[TONE])
    store_ratings(study, rated("ann", ["rude"] + ["polite"] * 11) + judged("bot", ["polite"] * 12))
    study.respondents.update(standing="included")

    call_command("report", "office", "--out", str(tmp_path / "out"), stdout=StringIO())
    write_export(study, "mistakes", tmp_path / "export.csv", actor="test")

    assert "i0 Thing 0. rude (one rater) polite" in text_of((tmp_path / "out" / "report.html").read_text(), "mistakes")
    for path in (tmp_path / "out" / "mistakes.csv", tmp_path / "export.csv"):
        [_, row] = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
        assert row == ["bot", "i0", "tone", "rude", "one rater", "0", "polite", ""]
