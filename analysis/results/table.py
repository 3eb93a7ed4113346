"""Figures by address, and the table that results.csv holds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from analysis import stats
from annotation.files.tables.safe_csv import Rows

COLUMNS = ("metric", "question", "option", "source", "group", "estimate", "low", "high", "n", "p", "note")
HEADLINE_PREFIX = "headline_"  # of a metric whose p has been corrected already


class Address(NamedTuple):
    metric: str
    question: str
    option: str
    source: str
    group: str = ""


Results = dict[Address, stats.Estimate]


class Corrected(NamedTuple):
    p: float
    note: str


def corrected_p_values(results: Results) -> dict[Address, Corrected]:
    """Holm among the options of a question for `share_gap`, and Benjamini–Hochberg within a table for the rest."""
    families: dict[Address, dict[Address, float]] = {}
    for address, estimate in results.items():
        if estimate.p is not None and not address.metric.startswith(HEADLINE_PREFIX):
            families.setdefault(family_of(address), {})[address] = estimate.p
    corrected = {}
    for name, family in families.items():
        correct: Callable[[Sequence[float]], list[float]]
        if name.question:
            correct, note = stats.holm, "p has Holm's correction over this question's options."
        else:
            scope = f" in the split by {name.group}" if name.group else ""
            correct = stats.benjamini_hochberg
            note = f"p has the Benjamini–Hochberg correction over the {len(family):,} tests of this metric{scope}."
        for address, p in zip(family, correct(list(family.values())), strict=True):
            corrected[address] = Corrected(p, note)
    return corrected


def family_of(address: Address) -> Address:
    if address.metric == "share_gap" and not address.group:
        return address._replace(option="")
    return Address(address.metric, "", "", "", address.group.partition("=")[0])


def result_rows(results: Results) -> Rows:
    yield COLUMNS
    corrected = corrected_p_values(results)
    for address, estimate in results.items():
        p, p_note = corrected.get(address, (estimate.p, ""))
        yield (
            *address,
            estimate.value,
            estimate.low,
            estimate.high,
            estimate.n,
            p,
            f"{estimate.note} {p_note}".strip(),
        )
