from dataclasses import replace

import pytest

from analysis.judges.pairs import NO_LENGTHS, NO_SIDES, NO_SWAPS, ONE_SIDED, pair_results
from analysis.results.table import Address
from tests.analysis.judges.labelled import BETTER, dataset_of, longer, pair_dataset, preferred

ITEMS = 40
PEOPLE = preferred("ann", "human", lambda item, sides: "new", ITEMS)


def figures(ratings, source="bot"):
    results = pair_results(pair_dataset(ratings, ITEMS))
    return {address.metric: estimate for address, estimate in results.items() if address.source == source}


@pytest.mark.parametrize(
    ("choose", "expected"),
    [
        (lambda item, sides: sides[0], (0, 1, 0.5, 0)),
        (lambda item, sides: sides[1], (0, 0, 0.5, 0)),
        (longer, (1, 0.5, 1, 0.5)),
        (lambda item, sides: "new", (1, 0.5, 0.5, 0)),
        (lambda item, sides: "tie" if item < 20 else sides[0], (0.5, 1, 0.5, 0)),
    ],
    ids=["first side", "second side", "longer text", "as people do", "ties"],
)
def test_each_habit_shows_in_its_own_figure(choose, expected):
    found = figures(PEOPLE + preferred("bot", "model", choose, ITEMS, samples=2))

    metrics = ("swap_consistency", "first_side_share", "longer_text_share", "longer_text_gap")
    assert tuple(found[metric].value for metric in metrics) == expected
    assert found["swap_consistency"].low < found["swap_consistency"].high


def test_people_have_a_share_for_the_first_side_and_for_the_longer_text():
    found = figures(preferred("ann", "human", lambda item, sides: sides[item % 4 == 0], ITEMS), "human")

    assert found.keys() == {"first_side_share", "longer_text_share"}
    assert (found["first_side_share"].value, found["first_side_share"].n) == (0.75, ITEMS)


def test_one_sample_an_item_shows_the_pull_of_the_side_and_no_consistency():
    found = figures(PEOPLE + preferred("bot", "model", lambda item, sides: sides[0], ITEMS))

    assert (found["first_side_share"].value, found["first_side_share"].note) == (1, "")
    assert (found["swap_consistency"].value, found["swap_consistency"].note) == (None, NO_SWAPS)


def test_a_column_that_always_stood_first_is_said_to_have():
    ratings = preferred("bot", "model", lambda item, sides: "old", ITEMS)

    found = figures(PEOPLE + [replace(rating, option_order={"better": ["old", "new"]}) for rating in ratings])

    assert found["first_side_share"].note == ONE_SIDED


def test_sides_and_texts_that_are_not_known_give_no_figure():
    ratings = [replace(rating, option_order={}) for rating in PEOPLE + preferred("bot", "model", longer, ITEMS)]

    results = pair_results(dataset_of(ratings, [BETTER], pair=["old", "new"]))

    assert {estimate.value for estimate in results.values()} == {None}
    assert results[Address("first_side_share", "better", "", "bot")].note == NO_SIDES
    assert results[Address("longer_text_share", "better", "", "bot")].note == NO_LENGTHS
