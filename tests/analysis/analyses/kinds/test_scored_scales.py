from random import Random
from statistics import fmean

import numpy as np
import pytest
import scipy.stats

from analysis.data.demographics import score_split
from analysis.report.building import study_report
from analysis.stats.agreement.cronbach import cronbach_alpha, rest_correlations
from annotation.questions.instrument import Instrument
from annotation.respondents.scored_scales import scored_scales
from annotation.spec import StudySpec
from tests.analysis.analyses.kinds.studies import BLAME, blame, figure, model, people
from tests.analysis.report.test_study_report import store
from tests.analysis.simulated import text_of

TRUST = {
    "key": "trust",
    "type": "scale",
    "text": "People are {trait}.",
    "for_each": {"trait": {"kind": "kind", "fair": "fair", "honest": "honest", "sly": "sly"}},
    "options": [*"12345", "dk"],
    "off_scale": ["dk"],
}
AGE = {"key": "age", "type": "number", "text": "Age?", "min": 18, "max": 99}
KEYS = [f"trust.{trait}" for trait in ("kind", "fair", "honest", "sly")]
SCALE = {"key": "trusting", "label": "Trust", "of": ["trust"], "reversed": ["trust.sly"]}
ITEMS = "id,text\n" + "".join(f"i{n},Thing {n}\n" for n in range(60))


def alpha_from_covariances(table):
    covariances, k = np.cov(table.T), table.shape[1]
    mean_covariance = (covariances.sum() - covariances.trace()) / (k * (k - 1))
    return k * mean_covariance / (covariances.trace() / k + (k - 1) * mean_covariance)


def rated_study(make_study, scale):
    """Raters who trust more blame less."""
    rng = Random(0)
    ratings, sheets = people(blame(spread=3), items=60), {}
    for rating in ratings:
        if rating.respondent not in sheets:
            trust = rng.gauss(3, 1)
            points = [min(5, max(1, round(rng.gauss(trust, 0.6)))) for _ in KEYS]
            sheets[rating.respondent] = dict(zip(KEYS, map(str, [*points[:3], 6 - points[3]]), strict=True))
            sheets[rating.respondent]["age"] = str(rng.randrange(18, 80))
        rating.answers["blame"] = str(int(rating.answers["blame"]) + 8 * (5 - int(sheets[rating.respondent][KEYS[0]])))
    splits = {"raters": ["trusting", "age"]}
    study = make_study(items=ITEMS, questions=[BLAME], demographics=[TRUST, AGE], scales=[scale], splits=splits)
    store(study, ratings + model(blame(), items=60))
    for label, sheet in sheets.items():
        study.respondents.filter(label=label).update(demographics=sheet)
    return study, np.array([[int(sheet[key]) for key in KEYS] for sheet in sheets.values()])


@pytest.mark.parametrize(
    ("answers", "score"),
    [
        (["5", "4", "3", "1"], (5 + 4 + 3 + 5) / 4),
        (["2", "dk", None, "2"], (2 + 4) / 2),
        (["2", "dk", None, "dk"], None),
    ],
)
def test_a_score_is_the_mean_with_reversed_answers_turned_round_and_needs_half_of_them(answers, score):
    keys = {"slug": "s", "items": "i.csv", "questions": [BLAME], "demographics": [TRUST], "scales": [SCALE]}
    spec = StudySpec.model_validate(keys)
    [scale] = scored_scales(spec.scales, Instrument(spec.demographics))

    assert scale.score(dict(zip(KEYS, answers, strict=True))) == score


def test_alphas_interval_is_the_jackknifes_worked_out_rater_by_rater():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(25, 1)) + rng.normal(size=(25, 4))
    logs = [np.log(1 - alpha_from_covariances(np.delete(table, rater, axis=0))) for rater in range(25)]
    reach = scipy.stats.t.ppf(0.975, 24) * np.sqrt(24 * np.var(logs))
    alpha = alpha_from_covariances(table)

    found = cronbach_alpha(table)

    assert (found.value, found.low, found.high) == pytest.approx(1 - (1 - alpha) * np.exp([0, reach, -reach]))
    expected = scipy.stats.pearsonr(table[:, 0], table[:, 1:].sum(axis=1))
    first = rest_correlations(table)[0]
    assert (first.value, first.low, first.high) == pytest.approx(
        (expected.statistic, *expected.confidence_interval()), abs=1e-4
    )


@pytest.mark.parametrize("table", [np.zeros((0, 3)), np.ones((20, 3)), np.array([[1.0, 5], [2, 4], [5, 1]] * 5)])
def test_alpha_is_undefined_without_scores_that_vary(table):
    estimate = cronbach_alpha(table)

    assert estimate.value is None
    assert estimate.note


def test_the_report_gives_alpha_and_splits_the_results_by_a_score_and_by_a_number(make_study):
    study, table = rated_study(make_study, SCALE)
    table[:, 3] = 6 - table[:, 3]

    report = study_report(study)

    assert figure(report.results, "cronbach_alpha", "trusting").value == pytest.approx(alpha_from_covariances(table))
    assert figure(report.results, "score_mean", "trusting").value == pytest.approx(fmean(table.flat))
    assert "Check which are reversed" not in text_of(report.body(), "scored-scales")
    low, high = (figure(report.results, "mean", "blame", group=f"rater.trusting={end}") for end in ("low", "high"))
    assert low.value > high.value + 8
    assert figure(report.results, "mean_gap", "blame", "bot", group="rater.age=middle").value < 0
    assert "By raters’ trust: mean answer" in text_of(report.body(), "splits")


def test_a_question_that_should_have_been_reversed_is_named(make_study):
    study, _ = rated_study(make_study, SCALE | {"reversed": []})

    assert "sly” runs against the other questions" in text_of(study_report(study).body(), "scored-scales")


@pytest.mark.parametrize(
    ("scores", "groups"),
    [
        (range(30), {"Low: up to 9": 10, "Middle: over 9, up to 19": 10, "High: over 19": 10}),
        (range(29), {"Low: up to 13": 14, "High: over 13": 15}),
        ([1] * 25 + [2] * 3 + [3] * 12, {"Low: up to 1": 25, "High: over 1": 15}),
        ([1] * 35 + [2] * 5, {}),
        ([*range(19), *[None] * 20], {}),
    ],
)
def test_equal_scores_stay_together_and_no_group_is_small(scores, groups):
    split = score_split("age", "age", {f"r{n}": score for n, score in enumerate(scores)})

    assert {group.label: len(group.members) for group in split.groups} == groups
