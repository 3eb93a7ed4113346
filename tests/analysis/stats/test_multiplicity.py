import pytest

from analysis.stats import benjamini_hochberg, holm

P_VALUES = (0.01, 0.04, 0.03, 0.005)


def test_holm():
    assert holm(P_VALUES) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_benjamini_hochberg():
    assert benjamini_hochberg(P_VALUES) == pytest.approx([0.02, 0.04, 0.04, 0.02])


def test_adjusted_values_stop_at_one():
    assert holm([0.9, 0.6]) == [1, 1]


@pytest.mark.parametrize("adjust", [holm, benjamini_hochberg])
def test_no_tests_need_no_adjustment(adjust):
    assert adjust([]) == []


@pytest.mark.parametrize("p", [-0.1, 1.1, float("nan")])
def test_it_refuses_what_is_not_a_probability(p):
    with pytest.raises(ValueError, match="from 0 to 1"):
        holm([0.5, p])


def test_a_weighted_test_takes_more_of_holms_allowance():
    assert holm([0.01, 0.024, 0.5], weights=[1, 4, 1]) == pytest.approx([0.036, 0.036, 0.5])
