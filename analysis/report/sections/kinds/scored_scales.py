"""The raters' scores on the scored scales, and whether each scale's questions hang together."""

from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Cell, Paragraph, ReportSection, ReportTable, TableRow
from analysis.report.page.numbers import listed
from analysis.report.titles import title_of, variable_titles
from analysis.results.table import Address
from annotation.respondents.scored_scales import ScoredScale

COLUMNS = {"score_mean": "Mean", "score_sd": "SD", "cronbach_alpha": "Cronbach’s α"}
HOW_SCORED = (
    "A rater’s score is the mean of their answers, with the reversed ones turned round, if they answered at least half "
    "of the questions. α uses the raters who answered all."
)
USUAL_FLOOR = 0.7


def scored_scales_section(context: ReportContext) -> ReportSection | None:
    dataset = context.dataset
    if not (dataset.scored_scales and dataset.people.rater_count):
        return None
    rows = []
    for scale in dataset.scored_scales:
        for people in (dataset.people, *dataset.cohorts):
            heading = f"{scale.label} ({scale.lowest:g} to {scale.highest:g})"
            scored = context.results[Address("score_mean", scale.key, "", people.name)].n
            cells = [context.cell(Address(metric, scale.key, "", people.name), "decimal") for metric in COLUMNS]
            whose = context.name(people.name) if dataset.cohorts else ""
            rows.append(TableRow(title_of(heading, whose), [Cell(f"{scored:,}"), *cells]))
    blocks: list[Block] = [ReportTable("The raters’ scores", ["Scale", "Raters", *COLUMNS.values()], rows, HOW_SCORED)]
    doubts = [doubt for scale in dataset.scored_scales if (doubt := describe_doubt(context, scale))]
    blocks += [Paragraph(doubt, kind="caution") for doubt in doubts]
    gist = "A scale’s questions do not hang together well." if doubts else "How the raters scored, and how reliably."
    return ReportSection("scored-scales", "The raters’ scored scales", blocks, "Scored scales", gist=gist)


def describe_doubt(context: ReportContext, scale: ScoredScale) -> str:
    """Says where a whole interval shows that a question runs against the rest, or that α is low."""

    def is_below(limit: float, metric: str, option: str = "") -> bool:
        estimate = context.results.get(Address(metric, scale.key, option, context.people))
        return estimate is not None and estimate.high is not None and estimate.high < limit

    titles = variable_titles(context.metadata.demographic_questions.questions)
    against = [f"“{titles[one.key]}”" for one in scale.variables if is_below(0, "rest_correlation", one.key)]
    if against:
        verb = "runs" if len(against) == 1 else "run"
        return f"In “{scale.label}”, {listed(against)} {verb} against the other questions. Check which are reversed."
    if is_below(USUAL_FLOOR, "cronbach_alpha"):
        return (
            f"α of “{scale.label}” is below the usual floor of {USUAL_FLOOR}, so its score sorts raters only roughly."
        )
    return ""
