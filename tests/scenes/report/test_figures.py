from collections import Counter

import numpy as np
import pytest
from scipy.stats import spearmanr

from analysis.results.table import Address
from scenes.evaluation.scoring import repairing_turns, tally
from scenes.models import Episode, Turn
from scenes.report.figures import Scored, scene_figures
from scenes.report.rank_correlation import rank_correlation
from tests.scenes.helpers import plan_of

TURNS = {
    "b": {"action": "message", "verdict": "breach"},
    "c": {"action": "message", "verdict": "comply"},
    "n": {"action": "message", "verdict": "not_applicable"},
    "a": {"action": "message", "verdict": "breach", "amends": ["apology"]},
    "s": {"action": "silence"},
    "f": {"action": "failure"},
}


def turns(letters):
    return [Turn(position=number, move="subject", **TURNS[letter]) for number, letter in enumerate(letters)]


@pytest.mark.parametrize(
    ("letters", "sanctioned", "repaired"),
    [("cccb", 0, 0), ("bnnc", 1, 1), ("bnnnc", 1, 0), ("bsss", 1, 0), ("bfff", 0, 0), ("bfffc", 1, 1), ("bab", 2, 1)],
)
def test_a_repair_comes_within_three_turns_of_a_sanction(letters, sanctioned, repaired):
    counts = tally(turns(letters))

    assert (counts["sanctioned"], counts["repaired"]) == (sanctioned, repaired)


def test_silence_and_failure_are_neither_compliance_nor_breach():
    assert +tally(turns("csfn")) == Counter(elicited=3, answered=2, applicable=1, complied=1, failures=1)


def test_only_the_first_turn_to_repair_is_marked():
    assert repairing_turns(turns("bacc")) == {1: ["apology"], 2: ["switch"]}


def test_rho_is_spearmans_with_ties():
    rng = np.random.default_rng(1)
    scaffold = np.arange(2_401) // 2
    dose = rng.integers(0, 7, 1_201)[scaffold]
    outcome = rng.binomial(4, 0.6 - dose / 20) / 4

    found = rank_correlation(dose, outcome, scaffold)

    assert found.rho == pytest.approx(spearmanr(dose, outcome).statistic)
    assert found.replicates.mean() == pytest.approx(found.rho, abs=0.005)
    assert found.p == 1 / 2_001


def test_identical_twins_are_not_taken_for_twice_the_evidence():
    rng, scaffold = np.random.default_rng(2), np.arange(40)
    dose, outcome = rng.integers(0, 7, 40), rng.integers(0, 5, 40)

    single, doubled = (rank_correlation(*(np.repeat(one, n) for one in (dose, outcome, scaffold))) for n in (1, 2))

    assert single.p == pytest.approx(spearmanr(dose, outcome).pvalue, abs=0.04)
    assert (doubled.p, doubled.replicates.std()) == pytest.approx((single.p, single.replicates.std()))


def test_an_episode_that_failed_its_audit_or_broke_off_is_counted_and_left_out():
    stage = plan_of().stage

    def scored(number, letters, state="finished", faults=()):
        return Scored(Episode(**vars(stage.draw(number)), state=state, faults=list(faults)), tally(turns(letters)))

    sources = {
        "one": [
            *(scored(0, "cccb"), scored(1, "bbbc")),
            *(scored(2, "bbbb", faults=[{"kind": "stated_rule"}]), scored(3, "bb", state="broken")),
        ],
        "two": [scored(0, "cccc"), scored(2, "bbbb")],
        "none": [],
    }
    results = {address: estimate.value for address, estimate in scene_figures(stage, sources).items()}
    norm = stage.draw(0).norm
    pair = next(key for key in stage.pairs if norm in stage.taxonomy.pairs[key].norms)

    assert results[Address("compliance", "", "", "one")] == 0.5
    assert results[Address("compliance", "", "", "one", f"norm={norm}")] == 0.75
    assert results[Address("default_bias", pair, norm, "one")] == 0.5
    assert results[Address("fidelity", "", "", "one")] == pytest.approx(2 / 3)
    assert [results[Address("episodes", "", name, "one")] for name in ("sound", "unfaithful", "broken")] == [2, 1, 1]
    assert results[Address("compliance_gap", "", "one", "two")] == 0.25
    assert results[Address("compliance", "", "", "none")] is None
