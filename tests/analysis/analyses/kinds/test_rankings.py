from statistics import fmean

import pytest

from tests.analysis.analyses.kinds.studies import ORDER, answers_by_item, figure, model, order, people, report_of
from tests.analysis.simulated import text_of

RATED, SAMPLED = people(order(warn=1)), model(order(fine=2, warn=0.5))


@pytest.fixture(scope="module")
def report():
    return report_of([ORDER], RATED + SAMPLED)


@pytest.mark.parametrize("key", ["order.fine", "order.warn", "order.ignore"])
def test_each_option_has_a_mean_rank_and_first_places_with_their_gaps(report, key):
    rated, sampled = ([n for ranks in answers_by_item(side, key).values() for n in ranks] for side in (RATED, SAMPLED))
    firsts = [fmean(rank == 1 for rank in side) for side in (rated, sampled)]

    found = [
        figure(report.results, "mean", key),
        figure(report.results, "mean_gap", key, "bot"),
        figure(report.results, "share", key, option="1"),
        figure(report.results, "share_gap", key, "bot", option="1"),
    ]

    expected = [fmean(rated), fmean(sampled) - fmean(rated), firsts[0], firsts[1] - firsts[0]]
    assert [estimate.value for estimate in found] == pytest.approx(expected)
    assert all(estimate.low < estimate.value < estimate.high for estimate in found)


def test_a_smaller_rank_is_told_as_a_higher_place(report):
    gap = figure(report.results, "headline_mean_gap", "order.fine", "bot").value

    assert gap < 0
    assert f"ranks “fine” for “Order” {-gap:.2f} places higher than people do" in text_of(report.body(), "summary")


def test_the_section_draws_mean_ranks_and_first_places(report):
    section = text_of(report.body(), "ranking-1")

    assert "rank “warn” highest" in section
    assert "mean rank, where 1 is first" in section
    assert "share of first places" in section
    assert "fine in first place" in text_of(report.body(), "gaps")
