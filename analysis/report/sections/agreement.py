"""How much raters agree with one another."""

from analysis.analyses.agreement import options_of
from analysis.analyses.strengths import rated_families
from analysis.report.context import ReportContext, grouped
from analysis.report.page.blocks import Block, Paragraph, Row, Section, Table
from analysis.report.page.numbers import Style, written
from analysis.report.titles import full_title, variable_title
from analysis.results.table import Address

BY_VARIABLE = {
    "raw_agreement": "Pairs that match",
    "alpha_nominal": "α nominal",
    "alpha_ordinal": "α ordinal",
    "alpha_interval": "α interval",
    "fleiss_kappa": "Fleiss’ κ",
    "gwet_ac1": "Gwet’s AC1",
    "icc": "ICC(1,1)",
}
BY_OPTION: dict[str, tuple[str, Style]] = {
    "option_rate": ("Base rate", "percent"),
    "option_ac1": ("AC1", "decimal"),
    "option_icc": ("ICC", "decimal"),
    "strength_ac2": ("AC2 of strength", "decimal"),
}
OPEN_ROWS = 12


def agreement(context: ReportContext) -> Section | None:
    dataset = context.dataset
    if not (dataset.people.rater_count and dataset.asked):
        return None
    title = "Agreement among the raters"
    cohorts = [people for people in (dataset.people, *dataset.cohorts) if has_pairs(context, people.name)]
    if not cohorts:
        reason = Paragraph("It cannot be measured, as no item has answers from two raters.")
        return Section("agreement", title, [reason], "Agreement")
    alphas = [context.results[Address("alpha_nominal", key, "", context.people)].value for key in dataset.asked]
    known = [alpha for alpha in alphas if alpha is not None]
    extent = (
        f"Nominal α runs from {written(min(known), 'decimal')} to {written(max(known), 'decimal')} over the variables. "
        if len(known) > 1
        else ""
    )
    blocks: list[Block] = [
        Paragraph(
            f"{extent}For each coefficient, 1 is perfect agreement and 0 is chance. When one answer dominates, α and κ "
            "run low and AC1 runs high, so read them beside the base rate."
        )
    ]
    for people in cohorts:
        whose = f": {context.name(people.name)}" if dataset.cohorts else ""
        blocks += [variable_table(context, people.name, whose), *option_table(context, people.name, whose)]
    return Section("agreement", title, blocks, "Agreement")


def has_pairs(context: ReportContext, source: str) -> bool:
    """Twins may pool their raters for the figures on each option."""
    addresses = [Address("raw_agreement", key, "", source) for key in context.dataset.asked]
    addresses += [q.address(source)._replace(metric="option_ac1") for q in options_of(context.dataset)]
    return any(context.results[address].value is not None for address in addresses)


def variable_table(context: ReportContext, source: str, whose: str) -> Table:
    variables = [(q, v) for q in context.dataset.questions for v in q.variables]
    used = [m for m in BY_VARIABLE if any(Address(m, v.key, "", source) in context.results for _, v in variables)]
    rows = [
        Row(
            variable_title(question, variable),
            [context.cell(Address(m, variable.key, "", source), "decimal") for m in used],
        )
        for question, variable in variables
    ]
    columns = ["Variable", *(BY_VARIABLE[metric] for metric in used)]
    return Table(
        f"On each variable, item by item{whose}",
        columns,
        rows,
        display="open" if len(rows) <= OPEN_ROWS else "appendix",
    )


def option_table(context: ReportContext, source: str, whose: str) -> list[Block]:
    scoring, options = context.dataset.questionnaire.scoring, options_of(context.dataset)
    metrics = {m: shown for m, shown in BY_OPTION.items() if m != "strength_ac2" or rated_families(context.dataset)}
    rows = []
    for title, own in grouped(options, lambda quantity: full_title(quantity.question)).items():
        rows.append(Row(title))
        rows += [
            Row(
                q.label,
                [context.cell(q.address(source)._replace(metric=m), style) for m, (_, style) in metrics.items()],
            )
            for q in own
        ]
    icc = (
        "from a logistic model with crossed intercepts for unit and rater"
        if scoring.icc == "logistic"
        else "one-way, for a single rater"
    )
    hint = (
        f"The unit is the {scoring.unit}. AC1 and the base rate use those with {scoring.ratings_for_agreement} or more "
        f"answers. The ICC is {icc}."
    )
    columns = ["Option", *(name for name, _ in metrics.values())]
    return [Table(f"On each option, chosen or not{whose}", columns, rows, hint, "folded")] if rows else []
