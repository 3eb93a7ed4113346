"""What people would say of the items that only a model rated."""

from analysis.report.context import ReportContext
from analysis.report.page.blocks import Row, Section, Table
from analysis.report.page.numbers import Style
from annotation.questions.variables import VariableKind


def predicted(context: ReportContext) -> Section | None:
    quantities = context.quantities
    shown = [
        *(quantities.measures or (q for q in quantities.answers if q.question.variable_kind == VariableKind.CATEGORY)),
        *quantities.means,
    ]
    rows = []
    for source in context.others:
        addresses = {q: q.address(source)._replace(metric=f"ppi_{q.metric}") for q in shown}
        own = {q: address for q, address in addresses.items() if address in context.results}
        rows += [Row(f"With {context.name(source)}")] if own else []
        for quantity, address in own.items():
            style: Style = "decimal" if quantity.metric == "mean" else "percent"
            addresses_shown = (quantity.address(context.people), address, quantity.address(source))
            rows.append(Row(quantity.title, [context.cell(one, style) for one in addresses_shown]))
    if not rows:
        return None
    title = "What people would say of every item"
    hint = (
        "Prediction-powered estimates. The model’s answers to the unrated items add precision, and people’s answers to "
        "the rest cancel its bias. The model alone is shown for comparison, and estimates nothing about people. "
        "They are of the items that the model answered, and hold only if the rated ones are a random part of those."
    )
    columns = ["Answer", "People alone", "People with the model", "The model alone"]
    return Section("predicted", title, [Table(title, columns, rows, hint)], "Unrated items")
