import re
from dataclasses import replace

import pytest

from analysis.analyses.likeness import LIKENESS, likeness_figures
from analysis.analyses.shares import share_figures
from analysis.claims.findings import LIKENESS_METRICS, Findings
from analysis.data.dataset import Dataset
from analysis.report.building import Report
from analysis.report.metadata import ANOTHER_STUDY, Metadata
from annotation.files.study_file.reading import bundled_studies, read_study
from annotation.models import Item
from annotation.questions.instrument import Instrument
from annotation.questions.simulator import Simulator
from annotation.respondents.queries import ModelFacts
from annotation.respondents.ratings import Rating
from tests.analysis.simulated import dataset_of, model, people, text_of


def opening(ratings, **metadata):
    return text_of(Report("", dataset_of(ratings), False, Metadata(**metadata)).body(), "summary")


def test_a_planted_bias_is_named_in_the_opening_with_its_size():
    text = opening(people(240) + model(240, bias=0.2))

    pattern = r"bot expects strangers to step in (\d+) points more often than people do \(95% interval (\d+) to (\d+)\)"
    size, low, high = map(int, re.match(pattern, text).groups())
    assert low <= 20 <= high
    assert low < size < high
    assert "friends" not in text
    assert "not observed behaviour" in text
    assert "240 raters" in text


def test_with_no_bias_planted_the_opening_claims_none():
    text = opening(people(240) + model(240))

    assert text.startswith("bot shows no gap from people")
    assert "the data cannot tell its answers from the raters’" in text
    assert "often" not in text


@pytest.mark.slow
def test_over_many_studies_false_claims_are_rare_and_a_planted_bias_is_found():
    def findings(seed, bias):
        dataset = dataset_of(people(150, seed) + model(150, seed, bias=bias))
        return Findings(dataset, share_figures(dataset) | likeness_figures(dataset, [LIKENESS]))

    false_claims = sum(bool(findings(seed, 0).clear_results()) for seed in range(150))
    named = [findings(seed, 0.2).claims("bot")[0][0].quantity.key for seed in range(20)]

    assert false_claims <= 0.08 * 150
    assert named.count("steps_in.would.far") >= 19


@pytest.mark.slow
@pytest.mark.parametrize("planted", [0, 20])
def test_in_the_normreact_study_the_opening_names_only_what_was_planted(planted):
    file = read_study(bundled_studies()["normreact"])
    instrument = Instrument(file.spec.questions)

    def ratings(kind, shift):
        simulator = Simulator({"would.stranger": {"nothing": 84 - shift, "confront_verbally": 10 + shift}}, seed=kind)
        return [
            Rating(f"r{k}-{n // 6}-{n % 2}" if kind == "human" else "bot", kind, row.key, row.scenario, k, answers)
            for n, row in enumerate(file.items[:300])
            for k in range(3)
            for answers in [simulator.answer(instrument, Item(key=row.key, scenario=row.scenario))]
        ]

    report = Report("", Dataset(file.spec, ratings("human", 0) + ratings("model", planted)), True)

    text = text_of(report.body(), "summary")
    assert text.startswith("bot expects strangers to confront the person" if planted else "bot shows no gap")
    assert text.count("more often") == bool(planted)


def test_on_few_scenarios_the_opening_says_that_the_data_cannot_tell():
    assert "has 15 scenarios in common with people. The data cannot tell" in opening(people(15) + model(15, bias=0.5))


def test_with_one_sample_the_gaps_lead_and_temperature_0_is_named_as_the_cause():
    dataset = dataset_of(people(60) + model(60, bias=0.5, samples=1))

    body = Report("", dataset, False, Metadata(facts={"bot": ModelFacts(temperature=0)})).body()

    assert body.index('id="gaps"') < body.index('id="likeness"')
    assert "With one sample an item" in text_of(body, "summary")
    assert "narrowness comes from the decoding" in text_of(body, "summary")


def test_a_gap_that_is_the_same_in_every_scenario_is_claimed_though_it_has_no_interval():
    ratings = [replace(r, answers={"would.far": "nothing"}) for r in people(40)]
    ratings += [replace(r, answers={"would.far": "confront"}) for r in model(40)]

    assert "step in 100 points more often than people do (the same in every scenario)" in opening(ratings)


def test_an_advice_run_is_compared_on_the_variables_that_it_answered():
    advice = [replace(r, answers={"would.far": r.answers["would.far"]}) for r in model(60, bias=0.5)]

    text = opening(people(60) + advice, facts={"bot": ModelFacts(is_advice=True)})

    assert text.startswith(
        "bot (advice) answered only 1 of the 3 questions (“Would · Strangers”). "
        "On what it answered, it expects strangers to step in"
    )
    assert "(1 of 3 variables)" in text


def test_a_cohort_of_few_raters_is_said_to_be_so_before_anything_else():
    few = [replace(r, respondent=r.respondent[:2]) for r in people(60, bias=0.5, cohort="pilot", prefix="p")]

    text = opening(people(60) + few)

    assert text.startswith("The cohort pilot has only 3 raters. Their own leans widen its intervals")
    assert "shows no gap" not in text


def test_the_opening_never_names_a_gap_and_then_says_that_it_cannot_tell_the_answers_apart():
    report = Report("", dataset_of(people(60) + model(60, bias=0.5)), False)
    corrected = report.context.findings.corrected
    corrected |= {address: 1 for address in corrected if address.metric in LIKENESS_METRICS}

    text = text_of(report.body(), "summary")

    assert "more often" in text
    assert "its distance is within chance" in text
    assert "cannot tell" not in text


@pytest.mark.parametrize(("origin", "is_named"), [("", True), (ANOTHER_STUDY, False)])
def test_the_population_is_not_said_of_another_studys_raters(origin, is_named):
    report = Report("", dataset_of(people(3), population="Dutch nurses"), False, Metadata(origin=origin))

    assert ("Dutch nurses" in text_of(report.body(), "summary")) == is_named


def test_a_clear_gap_that_the_excluded_raters_reverse_is_a_changed_conclusion():
    def saying(answer, ratings):
        return [replace(rating, answers={"would.far": answer}) for rating in ratings]

    ratings = saying("nothing", people(45)) + saying("nothing", model(45)[::3]) + saying("confront", model(45)[1::3])
    excluded = saying("confront", people(45, prefix="x") + people(45, prefix="y"))

    text = text_of(Report("", dataset_of(ratings), False, Metadata(excluded=excluded)).body(), "exclusions")

    assert re.search(r"\+50\.0 a −16\.7 a Changes", text)
