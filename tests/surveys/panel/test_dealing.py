from collections import Counter
from itertools import combinations
from random import Random

import pytest

from surveys.panel.dealing import Deal


def deal(items, raters, overlap, earlier=(), seed=0, twins=1):
    scenarios = {item: item // twins for item in range(items)}
    dealer = Deal(scenarios, dict.fromkeys(raters, 0), [], Random(seed))
    return dealer.fill(dict.fromkeys(scenarios, overlap), sorted(earlier))


def loads(dealt, raters):
    counts = Counter(rater for rater, _ in dealt)
    return [counts[rater] for rater in raters]


@pytest.mark.parametrize("seed", range(40))
def test_every_item_has_its_overlap_and_shares_differ_by_one_at_most_as_raters_come_and_go(seed):
    rng = Random(seed)
    items, overlap, raters, dealt = rng.randint(1, 40), rng.randint(1, 4), [], set()

    for newcomer in range(9):
        if len(raters) > 1 and rng.random() < 0.3:
            raters.remove(rng.choice(raters))
        else:
            raters.append(newcomer)
        dealt = deal(items, raters, overlap, dealt, seed)

        assert Counter(item for _, item in dealt) == dict.fromkeys(range(items), min(overlap, len(raters)))
        assert max(loads(dealt, raters)) - min(loads(dealt, raters)) <= 1
        assert deal(items, raters, overlap, dealt, seed + 1) == dealt


def test_every_pair_of_raters_shares_items_though_they_are_invited_one_by_one():
    dealt = set()
    for size in range(1, 6):
        dealt = deal(200, range(size), 2, dealt)

    shares = [{item for rater, item in dealt if rater == one} for one in range(5)]
    assert min(len(one & other) for one, other in combinations(shares, 2)) >= 10  # of the 20 that are even


def test_nobody_gets_two_twins_and_twins_are_equally_short():
    dealt = deal(20, range(5), 3, twins=2)

    assert set(Counter((rater, item // 2) for rater, item in dealt).values()) == {1}
    assert set(Counter(item for _, item in dealt).values()) == {2, 3}


def test_what_a_rater_has_done_counts_towards_their_share_and_is_not_dealt_to_them_again():
    done = [(0, item) for item in range(6)]
    lacking = {item: 1 if item < 6 else 2 for item in range(9)}

    dealt = Deal({item: item for item in range(9)}, {0: 6, 1: 0, 2: 0}, done, Random(0)).fill(lacking)

    assert loads(dealt, range(3)) == [0, 6, 6]
