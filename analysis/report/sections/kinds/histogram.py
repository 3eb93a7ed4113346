"""A histogram for each source, side by side on one scale."""

from collections.abc import Sequence

from analysis.report.page.canvas import MUTED, POINTS, Canvas, Point
from analysis.report.page.charts import (
    DIGIT,
    MARGIN,
    PLOT_HEIGHT,
    WIDTH,
    Chart,
    Panel,
    Scale,
    dots_of,
    draw_grid,
    draw_panel_title,
    start_chart,
    titles_height,
    wrap_titles,
)
from analysis.report.page.colours import Series

COLUMNS = 3
WIDEST = 4.2  # inches, of a panel
AXIS = 0.45


def histogram_chart(
    title: str, panels: Sequence[Panel], edges: Sequence[str], series: Sequence[Series], *, simulated: bool
) -> Chart:
    """Each series has a panel, with one row of shares. `edges` are the numbers at which the bins start."""
    canvas, top = start_chart(title, series, simulated)
    columns = 2 if len(panels) == 4 else min(COLUMNS, len(panels))
    scale = Scale.over(panels, "percent", 4, (0, 0))
    step = min(WIDEST, (WIDTH - 2 * MARGIN - AXIS) / columns)
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        titles = wrap_titles(row, step - 0.2)
        top += titles_height(titles) + 0.06
        for tick in scale.ticks:
            y = top + PLOT_HEIGHT * (1 - scale.fraction(tick))
            canvas.text(MARGIN + AXIS - 0.07, y, scale.label(tick), anchor="end", size=8, colour=MUTED)
        for column, panel in enumerate(row):
            left = MARGIN + AXIS + column * step
            draw_panel_title(canvas, left, top - 0.06, titles[column])
            draw_bars(canvas, panel, edges, series[start + column], scale, (left, top), step - 0.24)
        top += PLOT_HEIGHT + 0.36
    return Chart(title, canvas.svg(top), metrics=["bin_share"])


def draw_bars(
    canvas: Canvas, panel: Panel, edges: Sequence[str], source: Series, scale: Scale, corner: Point, width: float
) -> None:
    bar_width = width / len(edges)

    def place(column: float, share: float) -> Point:
        return corner[0] + (column + 0.5) * bar_width, corner[1] + PLOT_HEIGHT * (1 - scale.fraction(share))

    draw_grid(canvas, scale, lambda tick: [place(-0.5, tick), place(len(edges) - 0.5, tick)])
    dots = dots_of(panel.estimates[0], 0)
    bars = [[place(dot.position, 0), place(dot.position, dot.value)] for dot in dots]
    canvas.lines(bars, source.colour, 0.9 * bar_width * POINTS, opacity=0.45)
    canvas.lines([[place(dot.position, dot.low), place(dot.position, dot.high)] for dot in dots], source.colour, 1.2)
    # A bin of one value has it under its middle, and a wider one has its first value under its edge.
    shift = 0 if list(edges) == list(panel.labels) else -0.5
    every = 1 + int(DIGIT * (max(map(len, edges)) + 0.5) / bar_width)
    for column in range(0, len(edges), every):
        x, y = place(column + shift, 0)
        canvas.text(x, y + 0.12, edges[column].replace("-", "−"), anchor="middle", size=7.5)
