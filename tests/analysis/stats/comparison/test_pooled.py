import pytest
from scipy.spatial.distance import jensenshannon

from analysis.stats import HUMAN
from tests.analysis.stats.helpers import MODEL, counted, estimates


@pytest.mark.parametrize(("counts", "bits"), [((6, 0, 0), "0.0"), ((3, 3, 0), "1.0"), ((2, 1, 1), "1.5")])
def test_entropy_is_in_bits_and_never_minus_zero(counts, bits):
    assert repr(estimates(counted(counts), options=3)["entropy_bits", HUMAN].value) == bits


def test_shares_pool_answers_and_include_unused_options():
    found = estimates(counted((3, 0, 0), (0, 1, 0)), options=3)

    assert [found["share", HUMAN, option].value for option in range(3)] == [0.75, 0.25, 0]
    assert found["share", HUMAN, 0].n == 4


@pytest.mark.parametrize(("people", "model"), [((3, 1, 0), (1, 2, 4)), ((2, 0, 0), (0, 1, 1)), ((1, 2, 0), (2, 4, 0))])
def test_jsd_is_the_square_of_scipys_distance(people, model):
    found = estimates(counted(people), counted(model), options=3)["jsd_bits", MODEL]

    assert found.value == pytest.approx(jensenshannon(people, model, base=2) ** 2)
    assert "different items" not in found.note


def test_jsd_warns_when_the_sources_answered_different_items():
    found = estimates(counted((2, 0), (0, 2)), counted((1, 0)), options=2)["jsd_bits", MODEL]

    assert found.note.startswith("People and the model answered different items (people 2, the model 1, both 1).")


def test_share_gaps_use_only_the_items_that_both_answered():
    found = estimates(counted((9, 0), (1, 3), (0, 0)), counted((0, 0), (1, 1), (0, 7)), options=2)

    gaps = [found["share_gap", MODEL, option] for option in range(2)]
    assert [(gap.value, gap.n, gap.p) for gap in gaps] == [(0.25, 1, None), (-0.25, 1, None)]


def test_a_model_that_copies_people_has_no_share_gap_however_unequal_the_counts():
    found = estimates(counted((6, 0), (0, 2)), counted((5, 0), (0, 5)), options=2)

    assert [found["share_gap", MODEL, option].value for option in range(2)] == [0, 0]
