"""The chart of a report's first screen, which is narrow enough for a phone and has a greatest height."""

from collections.abc import Sequence

from analysis.report.page.canvas import GRID, MUTED, Canvas, Point
from analysis.report.page.charts import (
    DIGIT,
    LETTER,
    MARGIN,
    Chart,
    Dot,
    Panel,
    Scale,
    dots_of,
    draw_series,
    label_start,
    start_chart,
    wrap_text,
)
from analysis.report.page.colours import Series
from analysis.report.page.numbers import Style, written

WIDTH, PLOT_HEIGHT, LABEL_HEIGHT = 5.2, 2.2, 0.17  # inches
LEFT, RIGHT = MARGIN + 0.14, WIDTH - 0.45  # of the scale
MOST_ROWS = 6
ROOM_FOR_A_VALUE = 0.105  # the height that a series needs, to have its value written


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
    scale = Scale.over([panel], style, 5, span)
    roomy = LABEL_HEIGHT + 0.12 + 0.135 * max(2, len(series))
    row_height = min(roomy, PLOT_HEIGHT / len(panel.labels))
    for row, label in enumerate(panel.labels):
        canvas.text(MARGIN, top + LABEL_HEIGHT / 2, wrap_text(label, int(WIDTH / LETTER * 1.1), 1))
        dots = [dots_of([estimates[row]], slot) for slot, estimates in enumerate(panel.estimates)]
        draw_strip(canvas, series, dots, scale, top + LABEL_HEIGHT, row_height - LABEL_HEIGHT - 0.02)
        top += row_height
    for tick in scale.ticks:
        canvas.text(across(scale, tick), top + 0.08, scale.label(tick), anchor="middle", size=8, colour=MUTED)
    return Chart(title, canvas.svg(top + 0.18), metrics)


def draw_strip(
    canvas: Canvas, series: Sequence[Series], dots: Sequence[list[Dot]], scale: Scale, top: float, height: float
) -> None:
    """Draws one row's dots, each series a little below the last."""
    step = (height - 0.04) / len(series)

    def place(slot: float, value: float) -> Point:
        return across(scale, value), top + 0.02 + (slot + 0.5) * step

    def upright(value: float) -> list[Point]:
        return [(across(scale, value), top), (across(scale, value), top + height)]

    canvas.band(LEFT, top, RIGHT - LEFT, height)
    canvas.lines(map(upright, scale.ticks), GRID, 0.7)
    if scale.ticks[0] <= 0 <= scale.ticks[-1]:
        canvas.lines([upright(0)], MUTED, 0.8)
    for source, own in zip(series, dots, strict=True):
        draw_series(canvas, source, own, place)
        for dot in own if step >= ROOM_FOR_A_VALUE else ():
            text = written(dot.value, scale.style, is_round=True)
            (low, y), (high, _) = place(dot.position, dot.low), place(dot.position, dot.high)
            before = low - 0.07 - DIGIT * len(text)
            is_outward = dot.value < 0 and before > 0  # so that a figure below 0 is not written above it
            x = before if is_outward else label_start(DIGIT * len(text), (low, high), LEFT, across(scale, 0))
            canvas.text(x, y, text, size=8)


def across(scale: Scale, value: float) -> float:
    return LEFT + (RIGHT - LEFT) * scale.fraction(value)
