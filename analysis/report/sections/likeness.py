"""How like people's each source's answers are."""

from collections.abc import Mapping

from analysis.analyses.likeness import OVERALL
from analysis.report.context import ReportContext, at
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Section, Table, Terms
from analysis.report.page.numbers import Style, written
from analysis.report.titles import family_title, variable_title
from analysis.results.table import Address
from annotation.errors import counted

REWARDS = [
    (
        "Distance",
        "Rewards answering as people do, item by item, their disagreement included. A perfect model scores 0 on "
        "average, so it can dip below 0. Two sources that never give the same answer score up to 2.",
    ),
    ("Spread gap", "Rewards varying as much as people do on one item. Below 0, the source is narrower than people."),
    (
        "Agreement",
        "Rewards the consensus, not likeness: a model that always gives the commonest answer beats a perfect one. "
        "Each rater is left out in turn, and that rater and the source are both scored against the rest.",
    ),
    (
        "Alternative annotator test",
        "Rewards being no further from the other raters than a rater is, so it too favours the commonest answer. A "
        "winning rate of 0.5 or more means that the source could stand in for a rater.",
    ),
    (
        "Calibration skill",
        "Rewards telling something about people’s answers once the model’s habits are corrected, even if it is "
        "unlike them. 0 is no better than the overall shares. It works at one sample an item.",
    ),
]
BY_VARIABLE: dict[str, tuple[str, Style]] = {
    "distance": ("Distance", "fine"),
    "spread_gap": ("Spread gap", "fine"),
    "agreement_gap": ("Agreement gap", "points"),
    "calibration_skill": ("Calibration skill", "decimal"),
    "jsd_bits": ("JSD (bits)", "fine"),
}
ALT_TEST: dict[str, tuple[str, Style]] = {
    "alt_test_winning_rate": ("Winning rate", "decimal"),
    "alt_test_advantage": ("Advantage", "decimal"),
}


def likeness(context: ReportContext) -> Section | None:
    dataset = context.dataset
    if not any(coverage.shared_count for coverage in context.findings.coverage.values()):
        return None
    families = {key: family_title(turns[0]) for key, turns in dataset.families.items()}
    scopes = {OVERALL: "All questions", **families} if len(families) > 1 else families
    plans = [
        (title, [(label, at(metric, scope)) for scope, label in scopes.items()])
        for metric, title in (("mean_distance", "Distance"), ("mean_spread_gap", "Spread gap"))
    ]
    chart = context.chart("A source that answers as people do is at 0 on both", plans, dataset.asked, style="decimal")
    missing = "Distance and spread need an item with two raters and two of a source’s answers, and there is none here."
    agreement: dict[str, Style] = {
        "mean_agreement": "percent",
        "mean_human_agreement": "percent",
        "mean_agreement_gap": "points",
    }
    rows = [
        Row(
            context.name(source),
            [
                *(context.cell(Address(m, OVERALL, "", source), style) for m, style in agreement.items()),
                skill(context, source),
            ],
            context.series[source],
        )
        for source in context.others
    ]
    ties = on_ties(context)
    blocks: list[Block] = [
        *(chart or [Paragraph(missing)]),
        Terms(REWARDS),
        Table(
            "Agreement and calibration, over all questions",
            ["Source", "Its agreement", "A rater’s agreement", "Gap in points", "Calibration skill"],
            rows,
        ),
        *([Paragraph(ties, "Ties.")] if ties else []),
        *alt_test(context),
        by_variable(context, "Each variable’s distance, spread, agreement and calibration", BY_VARIABLE),
    ]
    return Section("likeness", "How like people each source answers", blocks, "Likeness")


def on_ties(context: ReportContext) -> str:
    counts = [context.results[Address("tied_items", key, "", context.people)] for key in context.dataset.asked]
    tied, compared = sum(count.value or 0 for count in counts), sum(count.n for count in counts)
    text = (
        f"The raters’ commonest answers are tied in {tied:,.0f} of {counted(compared, 'case')}, a case being one "
        "variable of one item with two or more answers. No tie is broken or dropped here: distance uses every answer, "
        "and in agreement the tied answers share the point."
    )
    return text if compared else ""


def skill(context: ReportContext, source: str) -> Cell:
    found = (context.results.get(Address("calibration_skill", key, "", source)) for key in context.dataset.asked)
    values = [estimate.value for estimate in found if estimate and estimate.value is not None]
    if not values:
        return Cell("–")
    extent = " to ".join(dict.fromkeys(written(end, "decimal") for end in (min(values), max(values))))
    return Cell(extent, f"on {counted(len(values), 'variable')}")


def alt_test(context: ReportContext) -> list[Block]:
    lead = "The alternative annotator test"
    if context.alt_test_epsilon is None:
        return [Paragraph("was not run. Ask for it with --alt-test-epsilon, or in the study file’s scoring.", lead)]
    rates = {
        source: [context.results[Address("alt_test_winning_rate", key, "", source)] for key in context.dataset.asked]
        for source in context.others
    }
    values = {source: [rate.value for rate in own if rate.value is not None] for source, own in rates.items()}
    if not any(values.values()):
        reason = max((rate for own in rates.values() for rate in own), key=lambda rate: rate.n).note
        return [Paragraph(f"is undefined here. {reason.replace('agreement_gap', 'the agreement gap')}", lead)]
    passes = "; ".join(
        f"{context.name(source)} passes on {sum(rate >= 0.5 for rate in own)} of {len(own)} variables"
        for source, own in values.items()
        if own
    )
    return [
        Paragraph(f"at ε = {context.alt_test_epsilon:g}: {passes}.", lead),
        by_variable(context, "The alternative annotator test on each variable", ALT_TEST),
    ]


def by_variable(context: ReportContext, title: str, metrics: Mapping[str, tuple[str, Style]]) -> Table:
    rows = []
    for source in context.dataset.compared:
        rows.append(Row(context.name(source.name)))
        rows += [
            Row(
                variable_title(question, variable),
                [
                    context.cell(Address(metric, variable.key, "", source.name), style)
                    for metric, (_, style) in metrics.items()
                ],
            )
            for question in context.dataset.questions
            for variable in question.variables
            if source.has_answered(variable.key)
        ]
    return Table(title, ["Variable", *(name for name, _ in metrics.values())], rows, display="appendix")
