"""The interval of a share of independent answers, such as those to one item."""

from analysis.stats.intervals.few_raters import Z_95
from analysis.stats.results import Estimate, tidy


def wilson_share(count: float, total: int) -> Estimate:
    """Wilson's interval has a width even when nobody, or everybody, gave the answer."""
    middle = (count + Z_95**2 / 2) / (total + Z_95**2)
    reach = Z_95 * (count * (total - count) / total + Z_95**2 / 4) ** 0.5 / (total + Z_95**2)
    return Estimate(tidy(count / total), tidy(middle - reach), tidy(middle + reach), total)
