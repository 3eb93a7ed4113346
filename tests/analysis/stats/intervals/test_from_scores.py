import numpy as np
import pytest

from analysis.stats import arrays
from analysis.stats.intervals import bootstrap
from analysis.stats.intervals.from_scores import Resampler, Scores
from tests.analysis.stats.helpers import random_answers

pytestmark = pytest.mark.filterwarnings("error")

SCENARIOS = np.arange(120) // 2


def scores_of(raters):
    answers = random_answers(np.random.default_rng(1), items=120, per_item=(3, 5), options=3, raters=raters)
    chosen = (answers.option[:, None] == np.arange(3)).astype(float)
    return Scores(answers.item, [np.ones_like(chosen), chosen], answers.rater)


def difference_terms(sums):
    return [sums[0] + sums[2], *sums]


def difference(n, first_count, first_total, second_count, second_total):
    return {"difference": first_total / first_count - second_total / second_count}


@pytest.mark.parametrize("chunk_entries", [40, arrays.CHUNK_ENTRIES])
def test_subtracting_figures_that_share_raters_is_drawing_their_difference(chunk_entries, monkeypatch):
    scores, resampler = scores_of(raters=12), Resampler(SCENARIOS)
    inside = scores.item % 3 == 0
    halves = [table * rows[:, None] for rows in (inside, ~inside) for table in scores.tables]
    [expected] = resampler.draw(difference_terms, difference, Scores(scores.item, halves, scores.rater)).values()
    monkeypatch.setattr(arrays, "CHUNK_ENTRIES", chunk_entries)

    found = resampler.pooled(scores.rows(inside)) - resampler.pooled(scores.rows(~inside))

    assert found.replicates == pytest.approx(expected.replicates, abs=1e-6)
    [spread], [expected_spread] = ([one.spread for one in draws.shifts] for draws in (found, expected))
    for part in ("by_rater", "by_visit", "left_out"):
        assert getattr(spread, part) == pytest.approx(getattr(expected_spread, part)), part


def test_scenarios_with_no_scores_are_passed_over_in_every_block(monkeypatch):
    monkeypatch.setattr(bootstrap, "BLOCK_SCENARIOS", 7)
    scores = scores_of(raters=12)
    scores = scores.rows((scores.item > 30) & (scores.item % 8 < 3))
    copies = np.hstack(list(bootstrap.weight_blocks(60, 0)))[:, SCENARIOS[scores.item]]

    found = Resampler(SCENARIOS).pooled(scores)

    count, total = (copies @ table for table in scores.tables)
    assert pytest.approx(total / count, abs=1e-6) == found.replicates.T
