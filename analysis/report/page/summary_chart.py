"""The chart of a report's first screen, which is narrow enough for a phone and has a greatest height."""

from collections.abc import Sequence

from analysis.report.page.charts import (
    LETTER,
    MARGIN,
    Chart,
    Panel,
    Scale,
    draw_rows,
    start_chart,
    wrap_labels,
)
from analysis.report.page.colours import Series
from analysis.report.page.numbers import Style

WIDTH, PLOT_HEIGHT, TALLEST_ROW = 5.2, 2.1, 0.55  # inches
MOST_ROWS = 6
LABEL_LETTERS = 28


def summary_chart(
    title: str,
    panel: Panel,
    series: Sequence[Series],
    *,
    style: Style,
    simulated: bool,
    span: tuple[float, float] = (0, 0),
    metrics: Sequence[str] = (),
) -> Chart:
    """Draws a row for each of a panel's labels, of which `MOST_ROWS` fit, with a dot and a line for each series."""
    canvas, top = start_chart(title, series, simulated, WIDTH)
    (labels,), longest_line = wrap_labels([panel], LABEL_LETTERS)
    left = MARGIN + 0.14 + LETTER * longest_line
    row_height = min(TALLEST_ROW, PLOT_HEIGHT / len(labels))
    for number, label in enumerate(labels):
        canvas.text(left - 0.12, top + (number + 0.5) * row_height, label, anchor="end")
    scale = Scale.over([panel], style, 5, span)
    draw_rows(canvas, panel, series, scale, (left, top), WIDTH - left - 0.45, row_height)
    return Chart(title, canvas.svg(top + row_height * len(labels) + 0.24), metrics)
