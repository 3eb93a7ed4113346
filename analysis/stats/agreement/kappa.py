"""Raw agreement P_a among people, and its corrections for chance, (P_a − P_e) / (1 − P_e).

P_a is the mean chance that two answers match, over the items with two or more. π_c is the mean
share of option c over the items with any answer. Items may have unequal numbers of answers.
"""

import numpy as np

from analysis.stats.agreement.alpha import NO_PAIRS, NO_VARIATION
from analysis.stats.arrays import Floats, ratio, row_dots, side_by_side
from analysis.stats.counts import has_answers, match_chance, shares
from analysis.stats.results import HUMAN
from analysis.stats.statistic import Metric, Statistic
from analysis.stats.tables import Table


def pairwise_agreement(people: Table) -> Statistic:
    """fleiss_kappa, gwet_ac1 and raw_agreement. Undefined when no item has two answers."""
    return Statistic(
        source=HUMAN,
        people=people,
        terms=_terms,
        metrics=(
            # Items with one answer enter P_e but not P_a, which can take kappa below −1.
            Metric(name="fleiss_kappa", formula=_fleiss_kappa, bounds=(-np.inf, 1), why_undefined=NO_VARIATION),
            Metric(name="gwet_ac1", formula=_gwet_ac1, bounds=(-1, 1), why_undefined="The question has one option."),
            Metric(name="raw_agreement", formula=_raw_agreement, bounds=(0, 1)),
        ),
        items=has_answers(people, 2),
        why_no_items=NO_PAIRS,
    )


def _terms(counts: Floats) -> Floats:
    has_pair = has_answers(counts, 2)
    matches = np.where(has_pair, match_chance(counts), 0)
    return side_by_side(has_pair, matches, shares(counts), only=has_answers(counts))


def _raw_agreement(totals: Floats) -> Floats:
    return ratio(totals[:, 1], totals[:, 0])


def _fleiss_kappa(totals: Floats) -> Floats:
    """P_e = Σ π_c². Undefined when only one option is used."""
    prevalence = shares(totals[:, 2:])
    return _beyond_chance(totals, row_dots(prevalence, prevalence))


def _gwet_ac1(totals: Floats) -> Floats:
    """P_e = Σ π_c (1 − π_c) / (q − 1), for q declared options. Undefined when q < 2."""
    prevalence = shares(totals[:, 2:])
    other_options = np.array(prevalence.shape[1] - 1.0)
    return _beyond_chance(totals, ratio(row_dots(prevalence, 1 - prevalence), other_options))


def _beyond_chance(totals: Floats, chance: Floats) -> Floats:
    return ratio(_raw_agreement(totals) - chance, 1 - chance)
