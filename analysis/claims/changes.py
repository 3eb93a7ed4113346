"""An experiment's and a poll's conclusions on two sets of raters, such as without and with the excluded."""

from typing import NamedTuple

from analysis.claims.findings import Findings
from analysis.claims.poll_claims import poll_claims
from analysis.claims.verdicts import EffectFindings, EffectVerdict
from analysis.report.page.numbers import Style
from analysis.results.table import Address, Results


class Rechecked(NamedTuple):
    """A figure on which a claim rests on one set of raters or the other, and whether that claim changes."""

    address: Address
    label: str
    style: Style
    changes: bool


def changed_conclusions(before: Findings, results: Results, after: Findings, figures: Results) -> list[Rechecked]:
    """`results` are the figures behind `before`, and `figures` those behind `after`."""
    rechecked = []
    if before.effects and after.effects and before.leads_with_effects:
        rechecked += rechecked_effects(before.effects, after.effects)
    later = poll_claims(after, figures)
    for source, claims in poll_claims(before, results).items():
        if source in later:
            rechecked.append(
                Rechecked(claims.overall, "Gaps against chance", "decimal", claims.differs != later[source].differs)
            )
    return [one for one in rechecked if one.address in results and one.address in figures]


def rechecked_effects(before: EffectFindings, after: EffectFindings) -> list[Rechecked]:
    rechecked = []
    # A quantity of one dataset never equals the other's, but an effect is looked up only by its addresses.
    for effect in before.effects:
        label = f"{effect.quantity.title} · {effect.metric} of {effect.group}"
        style: Style = "signed" if effect.quantity.metric == "mean" else "points"
        found = {before.is_found(effect), after.is_found(effect)}
        if any(found):
            rechecked.append(Rechecked(effect.address(before.tests.people), label, style, len(found) > 1))
        for source in before.tests.coverage:
            verdicts = {before.verdict(effect, source), after.verdict(effect, source)}
            if verdicts != {EffectVerdict.CANNOT_TELL}:
                rechecked.append(Rechecked(effect.gap_address(source), f"{label}, gap", style, len(verdicts) > 1))
    return rechecked
