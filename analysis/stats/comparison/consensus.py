"""Matched leave-one-out agreement: a model and a person are scored against the same other people."""

import numpy as np

from analysis.stats.arrays import Floats, Mask, ratio, row_dots, row_sums, side_by_side
from analysis.stats.counts import has_answers, shares
from analysis.stats.statistic import Metric, Statistic
from analysis.stats.tables import Table


def consensus_agreement(source: str, people: Table, model: Table) -> Statistic:
    """Mean agreement over the items with two or more human answers and a model answer; undefined with none.

    Each human answer is left out in turn, and an answer scores 1/|M| if it is in the set M of most
    frequent options among the rest. human_agreement scores the answer left out, agreement scores the
    model's samples, and agreement_gap is agreement − human_agreement.
    """
    return Statistic(
        source=source,
        people=people,
        model=model,
        terms=consensus_terms,
        metrics=(
            Metric(name="agreement", formula=_agreement, bounds=(0, 1)),
            Metric(name="human_agreement", formula=_human_agreement, bounds=(0, 1)),
            Metric(name="agreement_gap", formula=_agreement_gap, bounds=(-1, 1)),
        ),
        items=comparable(people, model),
        why_no_items="No item has both a model answer and answers from two or more people.",
    )


def comparable(people: Table, model: Table) -> Mask:
    return has_answers(people, 2) & has_answers(model)


def consensus_terms(people: Floats, model: Floats) -> Floats:
    """Whether each item counts, the model's score and a person's, without a loop over the answers left out.

    Leaving out an answer to a sole leading option makes M that option and those one vote behind.
    Leaving out any other answer keeps M as the leaders. Tied leaders drop out equally often, so on
    average they still share the score evenly, while the person left out never scores.
    """
    top = people.max(axis=1, keepdims=True)
    leaders = (people == top).astype(np.float64)
    contenders = (people >= top - 1).astype(np.float64)
    leader_count, contender_count = row_sums(leaders), row_sums(contenders)
    from_sole_leader = np.where(leader_count == 1, ratio(top[:, 0], row_sums(people)), 0)

    samples = shares(model)
    among_contenders = row_dots(samples, contenders) / contender_count
    among_leaders = row_dots(samples, leaders) / leader_count
    model_score = from_sole_leader * among_contenders + (1 - from_sole_leader) * among_leaders
    counted = comparable(people, model)
    return side_by_side(counted, model_score, from_sole_leader / contender_count, only=counted)


def _agreement(totals: Floats) -> Floats:
    return ratio(totals[:, 1], totals[:, 0])


def _human_agreement(totals: Floats) -> Floats:
    return ratio(totals[:, 2], totals[:, 0])


def _agreement_gap(totals: Floats) -> Floats:
    return _agreement(totals) - _human_agreement(totals)
