"""A ranking claims only the order that its intervals bear."""

import pytest

from analysis.report.page.colours import Series
from analysis.report.page.ranking import MOST_ROWS, RankingTable
from analysis.report.page.summary import Ranked, Ranking
from analysis.stats import Estimate


def ranked(name, low, high, **more):
    return Ranked(Series(name, 1), Estimate((low + high) / 2, low, high), **more)


def table_of(best, *entries):
    return RankingTable(Ranking("", "", "decimal", best, entries))


def places(table):
    return [(row.entry.series.name, row.place) for row in table.rows]


@pytest.mark.parametrize(("best", "order"), [("lowest", "abc"), ("highest", "cba"), ("nearest zero", "bca")])
def test_sources_whose_intervals_part_each_have_one_place(best, order):
    table = table_of(best, ranked("b", -0.1, 0.1), ranked("a", -0.9, -0.7), ranked("c", 0.3, 0.5))

    assert places(table) == list(zip(order, "123", strict=True))
    assert (table.leader.series.name, table.note) == (order[0], "")


def test_a_source_that_overlaps_two_others_is_put_neither_ahead_of_one_nor_behind_it():
    table = table_of("lowest", ranked("a", 0, 0.2), ranked("b", 0.1, 0.5), ranked("c", 0.4, 0.6))

    assert places(table) == [("a", "1–2"), ("b", "1–3"), ("c", "2–3")]
    assert table.leader is None


def test_gaps_of_one_size_on_either_side_of_zero_have_no_order():
    table = table_of("nearest zero", ranked("a", -0.5, -0.3), ranked("b", 0.35, 0.6))

    assert places(table) == [("a", ""), ("b", "")]
    assert table.note == "The data does not settle their order."


@pytest.mark.parametrize(
    "unsure",
    [
        ranked("x", 0, 0.01, is_comparable=False),
        Ranked(Series("x", 1), Estimate(0)),
        Ranked(Series("x", 1), Estimate(None)),
    ],
)
def test_a_source_that_cannot_be_compared_has_no_place_and_leaves_no_leader(unsure):
    table = table_of("lowest", unsure, ranked("a", 0.1, 0.2), ranked("b", 0.3, 0.4))

    assert places(table) == [("a", "1"), ("b", "2"), ("x", "")]
    assert table.leader is None


def test_of_many_sources_the_best_are_shown_and_the_rest_counted():
    table = table_of("highest", *(ranked(str(n), n, n + 0.5) for n in range(50)))

    assert (places(table)[0], len(table.rows), table.unshown_count) == (("49", "1"), MOST_ROWS, 50 - MOST_ROWS)
