"""The study file's measures: by turn, one against another, and as curves."""

from collections.abc import Sequence
from functools import partial

from analysis.analyses.curves import fit_address, slope_address
from analysis.data.quantities import Contrast, Quantity
from analysis.report.context import PanelPlan, ReportContext, grouped, keys_of
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Section, Table, Terms, figure_cell
from analysis.report.titles import caption, family_title, full_title, title_of, turn_title
from annotation.questions.measures import Curve, curves_of
from annotation.spec import CurveSpec


def featured(context: ReportContext) -> list[Quantity]:
    return [q for key in context.dataset.questionnaire.headline.measures for q in context.quantities.of_measure(key)]


def by_measure(quantities: Sequence[Quantity]) -> dict[str, list[tuple[str, Quantity]]]:
    groups = grouped(quantities, lambda q: title_of(q.label, family_title(q.question) if q.question.turn else ""))
    return {
        title: [(turn_title(q.question) or family_title(q.question), q) for q in own] for title, own in groups.items()
    }


def headline(context: ReportContext) -> Section | None:
    if not (quantities := featured(context)):
        return None
    plans = [(title, [(label, q.address) for label, q in rows]) for title, rows in by_measure(quantities).items()]
    is_series = all(quantity.question.turn for quantity in quantities) and all(2 <= len(rows) <= 5 for _, rows in plans)
    keys, title = keys_of(quantities), context.dataset.questionnaire.headline.title or "At a glance"
    chart = context.chart("Share of ratings, with 95% intervals", plans, keys, line_columns=2 if is_series else None)
    return Section("headline", title, [*chart, *context.unequal_items(keys)], "At a glance") if chart else None


def measures(context: ReportContext) -> Section | None:
    quantities = context.quantities
    if not quantities.measures:
        return None
    meanings = {
        quantity.label: ", ".join(
            caption(o) for o in quantity.question.options if o.value in quantity.measure.spec.any_of
        )
        for quantity in quantities.measures
        if quantity.measure
    }
    blocks: list[Block] = [
        Terms([(label, f"Any of: {options}") for label, options in meanings.items()]),
        context.gap_table("Share of ratings", by_measure(quantities.measures)),
    ]
    for title, kind in (
        ("Counting picks: share of all picks", quantities.of_picks),
        ("Counting strengths: mean strength, when picked", quantities.strengths),
    ):
        if own := [quantity for quantity in kind if quantity.measure]:
            blocks.append(context.gap_table(title, by_measure(own), display="folded"))
    return Section("measures", "Derived measures", blocks, "Measures")


def contrasts(context: ReportContext) -> Section | None:
    if not (every := context.quantities.contrasts):
        return None
    blocks: list[Block] = [
        Paragraph(
            "Each is a difference within one rating, in points, so it needs both answers. They count picks, not "
            "strengths."
        )
    ]
    by_label = grouped(every, lambda contrast: contrast.spec.label)
    charted = {label: [c for c in own if c.quantity.measure] or own for label, own in by_label.items()}
    for alike in grouped(charted, lambda label: repr([contrast_label(c) for c in charted[label]])).values():
        if len(alike) > 1:
            plans = [(label, [(contrast_label(c), c.quantity.address) for c in charted[label]]) for label in alike]
        else:
            panels = grouped(charted[alike[0]], lambda contrast: contrast.title)
            plans = [(title, [(c.quantity.label, c.quantity.address) for c in own]) for title, own in panels.items()]
        title = f"{alike[0]}, in points" if len(alike) == 1 else "Differences in shares, in points"
        blocks += context.chart(title, plans, keys_of(c.quantity for c in charted[alike[0]]), style="points")
    for label, own in by_label.items():
        groups = {
            title: [(c.quantity.label, c.quantity) for c in alike]
            for title, alike in grouped(own, lambda c: c.title).items()
        }
        blocks.append(context.gap_table(f"{label}: every answer", groups, display="appendix"))
    return Section("contrasts", "One answer against another", blocks, "Contrasts")


def contrast_label(contrast: Contrast) -> str:
    return title_of(contrast.quantity.label, contrast.title)


def curves(context: ReportContext) -> Section | None:
    dataset, blocks = context.dataset, list[Block]()
    for spec in dataset.questionnaire.curves:
        if own := curves_of(spec, dataset.measures, dataset.instrument.questions):
            blocks += [*curve_chart(context, spec, own), slope_table(context, spec, own)]
    if not blocks:
        return None
    how = (
        "Logistic fits with Firth’s correction, one row a rating, on the items that people rated. A "
        "pick counts by its strength, from 0 when it was not picked. A blank answer is left out."
    )
    return Section("curves", "How one answer rises with another", [Paragraph(how), *blocks], "Curves")


def curve_chart(context: ReportContext, spec: CurveSpec, own: Sequence[Curve]) -> list[Block]:
    charted = [
        c for c in own if not (spec.charted and c.predictor.pick) or c.predictor.pick.value in spec.charted
    ] or own
    rows = grouped(charted, predictor_name)
    plans: list[PanelPlan] = [
        (
            title_of(name, turn_title(curve.outcome.question)),
            [(caption(level), partial(fit_address, curve, level=level.value)) for level in curve.predictor.points],
        )
        for name, row in rows.items()
        for curve in row
    ]
    outcome = own[0].outcome
    title = f"{spec.label}: chance of “{outcome.label}” in “{family_title(outcome.question)}”"
    columns = max(map(len, rows.values()))
    return context.chart(
        title, plans, {c.outcome.variable.key for c in own}, line_columns=columns if columns > 1 else 0
    )


def predictor_name(curve: Curve) -> str:
    return caption(curve.predictor.pick) if curve.predictor.pick else family_title(curve.question)


def slope_table(context: ReportContext, spec: CurveSpec, own: Sequence[Curve]) -> Table:
    def cell(curve: Curve, source: str) -> Cell:
        address = slope_address(curve, source)
        return figure_cell(context.results[address], "signed", "clear" if context.is_notable(address) else "")

    sources = [s for s in (context.people, *context.others) if any(context.results[slope_address(c, s)].n for c in own)]
    rows = []
    for title, alike in grouped(own, lambda curve: full_title(curve.outcome.question)).items():
        rows += [
            Row(title),
            *(Row(predictor_name(curve), [cell(curve, source) for source in sources]) for curve in alike),
        ]
    hint = "The change in log-odds for one step. Bold is beyond chance, with the Benjamini–Hochberg correction."
    return Table(f"{spec.label}: slopes", ["Predictor", *map(context.name, sources)], rows, hint, "appendix")
