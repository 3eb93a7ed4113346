"""How like people's answers a model's are, item by item. Options are taken as unordered."""

from analysis.stats.arrays import Floats, Mask, ratio, row_dots, side_by_side
from analysis.stats.counts import has_answers, match_chance, shares
from analysis.stats.statistic import Metric, Statistic
from analysis.stats.tables import Table


def likeness(source: str, people: Table, model: Table) -> Statistic:
    """Mean distance and spread gap over the items with two or more answers from each side; undefined with none.

    With A the chance that two answers of a source match, and B that a human and a model answer do:
    distance = A(people) + A(model) − 2B, an unbiased estimate of the squared distance between the two
    answer distributions, which may fall below 0; spread_gap = A(people) − A(model), below 0 for a
    model that is narrower than people.
    """
    return Statistic(
        source=source,
        people=people,
        model=model,
        terms=likeness_terms,
        metrics=(
            Metric(name="distance", formula=lambda totals: ratio(totals[:, 1], totals[:, 0]), bounds=(-1, 2)),
            Metric(name="spread_gap", formula=lambda totals: ratio(totals[:, 2], totals[:, 0]), bounds=(-1, 1)),
        ),
        items=_comparable(people, model),
        why_no_items=(
            "No item has two or more answers from both people and the model."
            if has_answers(model, 2).any()
            else "Spread needs two or more samples per item, and the model gave one."
        ),
    )


def _comparable(people: Table, model: Table) -> Mask:
    return has_answers(people, 2) & has_answers(model, 2)


def likeness_terms(people: Floats, model: Floats) -> Floats:
    """Whether each item counts, its distance and its spread gap."""
    among_people, within_model = match_chance(people), match_chance(model)
    across = row_dots(shares(people), shares(model))
    counted = _comparable(people, model)
    return side_by_side(counted, among_people + within_model - 2 * across, among_people - within_model, only=counted)
