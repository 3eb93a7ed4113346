"""What the opening says of a source with no gap to claim. "Shows no gap" is a claim too, and needs its grounds."""

from analysis.claims.findings import SMALLEST_GAP, Gap
from analysis.data.dataset import Source
from analysis.report.context import ReportContext
from analysis.report.titles import full_title, mid_sentence
from annotation.errors import counted


def describe_no_claim(context: ReportContext, source: Source) -> str:
    """Says why no gap is claimed, in words that follow the source's name."""
    findings = context.findings
    caveat = context.caveats.by_source[source.name]
    gaps = findings.gaps(source.name)
    people = baseline_name(context)
    widest = max((findings.room(gap) for gap in gaps if gap.quantity.metric != "mean"), default=0)
    room = f"room for gaps of up to {in_points(widest)}" if widest else room_in_a_mean(context, gaps)
    undecided = f"cannot be shown to have a gap from {people}, nor to have none"

    explained = findings.explained_gaps(source.name)
    if explained:
        question = full_title(explained[0].quantity.question)
        return f"{undecided}. The missing replies could explain what its answers to “{question}” seem to show."
    if caveat.coverage.misses_many_replies:
        return f"{undecided}: the missing replies and the intervals leave {room}."
    if caveat.is_serious:
        answered = counted(caveat.coverage.shared_count, "item")
        return f"{undecided}: none stands out on the {answered} that it answered, which says nothing of the rest."
    if all(gap.estimate.is_for_these_raters_only for gap in gaps):
        return f"{undecided}: that takes more than one rater."
    if context.caveats.has_few_raters(source.name) and room:
        more = room_on_a_scale(context, gaps) if widest else ""
        return f"{undecided}: with so few raters, the intervals leave {room}{more}."

    tested = {gap.quantity.question.key for gap in gaps if gap.address in findings.corrected}
    untested = {gap.quantity.question.key for gap in gaps} - tested
    where = f" on the {counted(len(tested), 'question')} with enough ratings to test" if untested else ""
    doubts = "the missing replies and the intervals" if caveat.coverage.misses_replies else "the intervals"
    reason = f": {doubts} leave {room}" if room else ""
    has_shares = any(gap.quantity.metric != "mean" for gap in gaps)
    smallest = in_points(SMALLEST_GAP) if has_shares else f"{SMALLEST_GAP:.0%} of a number’s range"
    return (
        f"shows no gap from {people} of {smallest} or more that stands out from chance{where}. "
        f"That does not make them the same{reason}."
    )


def room_on_a_scale(context: ReportContext, gaps: list[Gap]) -> str:
    widest = widest_in_a_mean(context, gaps)
    return widest and f", and of {widest}"


def room_in_a_mean(context: ReportContext, gaps: list[Gap]) -> str:
    widest = widest_in_a_mean(context, gaps)
    return widest and f"room for a gap of up to {widest}"


def widest_in_a_mean(context: ReportContext, gaps: list[Gap]) -> str:
    means = [gap for gap in gaps if gap.quantity.metric == "mean"]
    if not means:
        return ""
    widest = max(means, key=lambda gap: context.findings.room(gap) / (gap.quantity.span or 1))
    mean = "a mean rank" if widest.quantity.is_rank else "the mean"
    return f"{context.findings.room(widest):.2f} in {mean} of “{full_title(widest.quantity.question)}”"


def baseline_name(context: ReportContext) -> str:
    """What the baseline is called in the middle of a sentence."""
    return mid_sentence(context.name(context.people))


def in_points(share: float) -> str:
    return counted(round(abs(share) * 100), "point")
