"""How the chance of one answer rises with another."""

from collections.abc import Sequence
from functools import partial

from analysis.analyses.curves import fit_address, slope_address
from analysis.report.context import ReportContext, group_by
from analysis.report.page.blocks import (
    Block,
    Cell,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
    figure_cell,
)
from analysis.report.source_charts import (
    PanelPlan,
    source_chart,
)
from analysis.report.titles import caption, family_title, full_title, title_of, turn_title
from annotation.questions.measures import Curve, curves_of
from annotation.spec import CurveSpec


def curves_section(context: ReportContext) -> ReportSection | None:
    dataset = context.dataset
    blocks: list[Block] = []
    for spec in dataset.questionnaire.curves:
        curves = curves_of(spec, dataset.measures, dataset.instrument.questions)
        if curves:
            blocks += curve_chart(context, spec, curves)
            blocks.append(slope_table(context, spec, curves))
    if not blocks:
        return None
    introduction = (
        "Logistic fits with Firth’s correction, one row a rating, on the items that people rated. A "
        "pick counts by its strength, from 0 when it was not picked. A blank answer is left out."
    )
    return ReportSection("curves", "How one answer rises with another", [Paragraph(introduction), *blocks], "Curves")


def curve_chart(context: ReportContext, spec: CurveSpec, curves: Sequence[Curve]) -> list[Block]:
    """A row of panels for each predictor."""
    charted = [curve for curve in curves if is_charted(spec, curve)] or curves
    rows = group_by(charted, predictor_name).values()
    plans = [curve_plan(curve) for row in rows for curve in row]
    outcome = curves[0].outcome
    title = f"{spec.label}: chance of “{outcome.label}” in “{family_title(outcome.question)}”"
    keys = {curve.outcome.variable.key for curve in curves}
    longest_row = max(map(len, rows))
    return source_chart(context, title, plans, keys, line_columns=longest_row if longest_row > 1 else 0)


def is_charted(spec: CurveSpec, curve: Curve) -> bool:
    """Whether the study file asks for this curve to be drawn. It can choose only among picks."""
    if spec.charted and curve.predictor.pick:
        return curve.predictor.pick.value in spec.charted
    return True


def curve_plan(curve: Curve) -> PanelPlan:
    title = title_of(predictor_name(curve), turn_title(curve.outcome.question))
    levels = curve.predictor.points
    return title, [(caption(level), partial(fit_address, curve, level=level.value)) for level in levels]


def predictor_name(curve: Curve) -> str:
    return caption(curve.predictor.pick) if curve.predictor.pick else family_title(curve.question)


def slope_table(context: ReportContext, spec: CurveSpec, curves: Sequence[Curve]) -> ReportTable:
    def has_slopes(source: str) -> bool:
        return any(context.results[slope_address(curve, source)].n for curve in curves)

    sources = [source for source in context.sources if has_slopes(source)]
    rows = []
    for title, alike in group_by(curves, lambda curve: full_title(curve.outcome.question)).items():
        rows.append(TableRow(title))
        for curve in alike:
            rows.append(TableRow(predictor_name(curve), [slope_cell(context, curve, source) for source in sources]))
    hint = "The change in log-odds for one step. Bold is beyond chance, with the Benjamini–Hochberg correction."
    return ReportTable(f"{spec.label}: slopes", ["Predictor", *map(context.name, sources)], rows, hint, "appendix")


def slope_cell(context: ReportContext, curve: Curve, source: str) -> Cell:
    address = slope_address(curve, source)
    classes = "clear" if context.is_notable(address) else ""
    return figure_cell(context.results[address], "signed", classes, metric=address.metric)
