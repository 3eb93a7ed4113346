"""The clear gaps that a summary tells, and the plain sentence for each."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.claims.findings import SMALLEST_GAP, Gap
from analysis.data.quantities import Quantity
from analysis.report.context import ReportContext
from analysis.report.sentences.gaps import answer_wording, mean_claim
from analysis.report.sentences.no_claim import baseline_name
from analysis.report.summaries.levels import level_of, written_level

SAME_GROUND = 0.02  # of a quantity's range: how near two levels' difference must be to the gap, to be quoted for it


@dataclass(frozen=True)
class SharedGap:
    """An answer on which some sources have a clear gap from people, all in one direction."""

    quantity: Quantity
    gaps: Sequence[Gap]

    @property
    def sources(self) -> list[str]:
        return [gap.address.source for gap in self.gaps]

    @property
    def is_more(self) -> bool:
        return self.gaps[0].value > 0


def differences_of(context: ReportContext) -> list[SharedGap]:
    """One for each question with a claim: the headline's first, then those that most sources share, then by size."""
    findings = context.findings
    gaps = {gap.address: gap for source in context.others for gap in findings.gaps(source)}
    clear = {address: gap for address, gap in gaps.items() if gap.size >= SMALLEST_GAP and findings.is_clear(address)}
    claimed = [gap for source in context.others for claim in findings.claims(source) for gap in claim]
    differences = []
    for gap in claimed:
        of_each = (clear.get(gap.quantity.gap_address(source)) for source in context.others)
        differences.append(SharedGap(gap.quantity, [one for one in of_each if one and one.value * gap.value > 0]))

    def importance(difference: SharedGap) -> tuple[bool, int, float]:
        measure = difference.quantity.measure
        is_featured = bool(measure and measure.spec.key in context.dataset.questionnaire.headline.measures)
        return is_featured, len(difference.gaps), sum(gap.size for gap in difference.gaps)

    by_question: dict[str, SharedGap] = {}
    for difference in sorted(filter(lambda one: one.gaps, differences), key=importance, reverse=True):
        by_question.setdefault(difference.quantity.question.key, difference)
    return with_another_answer_second(list(by_question.values()))


def with_another_answer_second(differences: list[SharedGap]) -> list[SharedGap]:
    """Brings forward the first that is about another answer, so that two sentences do not say one thing twice."""
    others = [one for one in differences[1:] if one.quantity.label != differences[0].quantity.label][:1]
    return differences[:1] + others + [one for one in differences[1:] if one not in others]


def describe_difference(context: ReportContext, difference: SharedGap, differing: Sequence[str]) -> str:
    """A sentence that follows one about the `differing` sources. With none, it names its own."""
    quantity, sources = difference.quantity, difference.sources
    subject = subject_of(context, sources, differing)
    people = level_of(context, quantity, context.people) or 0
    levels = [level_of(context, quantity, source) or 0 for source in sources]
    errors = [abs(level - people - gap.value) for level, gap in zip(levels, difference.gaps, strict=True)]
    if max(errors) > SAME_GROUND * quantity.span:  # they are of other items than the gap is, and would misstate it
        return f"On the items that both rated, {subject} {describe_gap(context, difference)}."
    own = written_range(quantity, levels)
    against = f"against {written_level(quantity, people)} for {baseline_name(context)}"
    if quantity.metric == "mean":
        return f"On average, {subject} {mean_claim(quantity, is_more=difference.is_more)}: {own}, {against}."
    only = "" if difference.is_more else "only "
    return f"In {only}{own} of its answers, {subject} {answer_wording(context, quantity)}, {against}."


def subject_of(context: ReportContext, sources: Sequence[str], differing: Sequence[str]) -> str:
    """These sources in the middle of a sentence, for a verb in the singular."""
    if len(sources) == 1:
        return "it" if differing and len(context.others) == 1 else context.name(sources[0])
    if differing and len(sources) == len(context.others):
        return "each"
    if len(sources) == len(differing):
        return f"each of those {len(sources)}"
    return f"each of {len(sources)} {'sources' if context.dataset.cohorts else 'models'}"


def describe_gap(context: ReportContext, difference: SharedGap) -> str:
    quantity, people = difference.quantity, baseline_name(context)
    size = written_range(quantity, [abs(gap.value) for gap in difference.gaps]).replace("%", "")
    if quantity.metric == "mean":
        return f"{mean_claim(quantity, is_more=difference.is_more, by=size)} than {people} do"
    direction = "more" if difference.is_more else "fewer"
    return f"{answer_wording(context, quantity)} {size} {direction} times in 100 than {people} do"


def written_range(quantity: Quantity, levels: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(written_level(quantity, level) for level in (min(levels), max(levels))))
