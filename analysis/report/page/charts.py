"""Estimates with their intervals, in panels that share a scale. Each chart is a whole SVG, with its own legend."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from analysis.report.page.canvas import GRID, MUTED, POINTS, Canvas, Point
from analysis.report.page.colours import Series
from analysis.report.page.numbers import Style, written
from analysis.stats import Estimate

WIDTH, MARGIN, GUTTER = 9.0, 0.08, 0.42  # inches
LETTER = 0.066  # the mean width of a letter at 9 points, generously
BOLD_LETTER, DIGIT = 0.08, 0.068  # the same in a heading, and in a dot's label
LINE = 0.15
PLOT_HEIGHT = 1.55


@dataclass(frozen=True)
class Panel:
    title: str
    labels: Sequence[str]
    estimates: Sequence[Sequence[Estimate | None]]  # for each series, one for each label


@dataclass(frozen=True)
class Chart:
    template: ClassVar[str] = "report/chart.html"

    title: str
    svg: str


@dataclass(frozen=True)
class Scale:
    ticks: list[float]
    style: Style

    @classmethod
    def over(cls, panels: Sequence[Panel], style: Style, steps: int, span: tuple[float, float]) -> "Scale":
        estimates = [e for panel in panels for row in panel.estimates for e in row if e]
        ends = [*span, *(x for e in estimates for x in (e.value, e.low, e.high) if x is not None)]
        low, high = min(ends), max(ends)
        high = max(high, low + 0.04)
        magnitude = 10 ** math.floor(math.log10((high - low) / steps))
        step = next(size * magnitude for size in (1, 2, 2.5, 5, 10) if size * magnitude * steps >= high - low - 1e-9)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls([round(number * step, 9) + 0.0 for number in range(first, last + 1)], style)

    def fraction(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def label(self, tick: float) -> str:
        sign = "+" if tick > 0 and self.style in ("points", "signed") else ""
        number = round(tick * 100, 6) if self.style in ("percent", "points") else tick
        return f"{sign}{number:g}{'%' if self.style == 'percent' else ''}".replace("-", "−")


def interval_chart(
    title: str,
    panels: Sequence[Panel],
    series: Sequence[Series],
    *,
    style: Style,
    simulated: bool,
    span: tuple[float, float] = (0, 0),
) -> Chart:
    """A row for each label, and in it a dot and a line for each series. The scale covers at least `span`."""
    canvas, top = headed(title, series, simulated)
    shares_labels = all(panel.labels == panels[0].labels for panel in panels)
    columns = column_count(len(panels)) if shares_labels else min(2, len(panels))
    scale = Scale.over(panels, style, 4 if columns > 2 else 6, span)
    labels = [
        [wrapped(label, 20 if not shares_labels else 36 if columns < 3 else 28, 2) for label in panel.labels]
        for panel in panels
    ]
    label_width = 0.28 + LETTER * max(len(line) for own in labels for label in own for line in label.split("\n"))
    own_labels = 0 if shares_labels else label_width
    step = (WIDTH - 2 * MARGIN - label_width + own_labels) / columns
    width = step - own_labels - GUTTER - (0.12 if len(series) <= 2 else 0)
    row_height = max(0.34, 0.1 + len(series) * (0.125 if len(series) <= 2 else 0.068))
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        titles = headings(row, step - 0.1)
        top += heading_height(titles)
        for column, panel in enumerate(row):
            left = MARGIN + label_width + column * step
            panel_heading(canvas, left - own_labels, top, titles[column])
            for number, label in enumerate(labels[start + column] if own_labels or not column else ()):
                canvas.text(left - 0.14, top + (number + 0.5) * row_height, label, anchor="end")
            draw_rows(canvas, panel, series, scale, (left, top), width, row_height)
        top += row_height * max(len(panel.labels) for panel in row) + 0.34
    return Chart(title, canvas.svg(top))


def draw_rows(
    canvas: Canvas, panel: Panel, series: Sequence[Series], scale: Scale, corner: Point, width: float, row_height: float
) -> None:
    left, top = corner
    bottom = top + row_height * len(panel.labels)

    def place(row: float, value: float) -> Point:
        return left + width * scale.fraction(value), top + (row + 0.5) * row_height

    stripes = [[place(row, scale.ticks[0]), place(row, scale.ticks[-1])] for row in range(0, len(panel.labels), 2)]
    canvas.lines(stripes, "#f3f5f6", row_height * POINTS)
    grid(canvas, scale, lambda tick: [place(-0.5, tick), (place(0, tick)[0], bottom)])
    for tick in scale.ticks:
        canvas.text(place(0, tick)[0], bottom + 0.11, scale.label(tick), anchor="middle", size=8, colour=MUTED)
    for slot, (one, estimates) in enumerate(zip(series, panel.estimates, strict=True)):
        offset = (slot - (len(series) - 1) / 2) * (1 - 0.1 / row_height) / len(series)
        points = [(row + offset, *numbers) for row, *numbers in defined(estimates)]
        draw_series(canvas, one, points, place)
        for row, value, low, high in points if len(series) <= 2 else ():
            text, (x, y) = written(value, scale.style, is_round=True), place(row, high)
            x = label_start(DIGIT * len(text), (place(row, low)[0], x), left, zero=place(row, 0)[0])
            canvas.text(x, y, text, size=7.5, colour=MUTED)


def label_start(width: float, interval: tuple[float, float], edge: float, zero: float) -> float:
    """After the interval, unless the line at 0 would cross the label and turn its minus into a plus."""
    before, after = interval[0] - 0.07 - width, interval[1] + 0.07
    if not after - 0.03 < zero < after + width:
        return after
    return before if before > edge - 0.1 else zero + 0.05


def line_chart(
    title: str, panels: Sequence[Panel], series: Sequence[Series], *, simulated: bool, columns: int = 0
) -> Chart:
    """Shares over labels that have an order."""
    canvas, top = headed(title, series, simulated)
    columns = min(columns, 4) or column_count(len(panels))
    scale, step = Scale.over(panels, "percent", 5, (0, 0)), min(4.2, (WIDTH - 2 * MARGIN - 0.45) / columns)
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        titles = headings(row, step - 0.2)
        top += heading_height(titles) + 0.06
        for tick in scale.ticks:
            y = top + PLOT_HEIGHT * (1 - scale.fraction(tick))
            canvas.text(MARGIN + 0.38, y, scale.label(tick), anchor="end", size=8, colour=MUTED)
        for column, panel in enumerate(row):
            left = MARGIN + 0.45 + column * step
            panel_heading(canvas, left, top - 0.06, titles[column])
            draw_lines(canvas, panel, series, scale, (left, top), step - 0.16)
        top += PLOT_HEIGHT + 0.46
    return Chart(title, canvas.svg(top))


def draw_lines(
    canvas: Canvas, panel: Panel, series: Sequence[Series], scale: Scale, corner: Point, width: float
) -> None:
    slot_width = width / len(panel.labels)

    def place(column: float, value: float) -> Point:
        return corner[0] + (column + 0.5) * slot_width, corner[1] + PLOT_HEIGHT * (1 - scale.fraction(value))

    grid(canvas, scale, lambda tick: [place(-0.5, tick), place(len(panel.labels) - 0.5, tick)])
    for column, label in enumerate(panel.labels):
        text = wrapped(label, max(3, int(slot_width / LETTER * 1.3)), 2)
        x, y = place(column, scale.ticks[0])
        canvas.text(x, y + 0.12 + 0.06 * text.count("\n"), text, anchor="middle", size=7.5)
    for slot, (one, estimates) in enumerate(zip(series, panel.estimates, strict=True)):
        offset = (slot - (len(series) - 1) / 2) * min(0.05, 0.5 / len(series))
        points = [(column + offset, *numbers) for column, *numbers in defined(estimates)]
        path = [place(column, value) for column, value, _, _ in points]
        canvas.lines([path], one.colour, 1.2 if one.position else 2.2, opacity=one.opacity, dotted=one.is_thin)
        draw_series(canvas, one, points, place)


def draw_series(
    canvas: Canvas, one: Series, points: Sequence[Sequence[float]], place: Callable[[float, float], Point]
) -> None:
    intervals = ([place(at, low), place(at, high)] for at, _, low, high in points)
    canvas.lines(intervals, one.colour, 1.2, opacity=one.opacity)
    canvas.markers([place(at, value) for at, value, _, _ in points], one.position, one.colour, opacity=one.opacity)


def grid(canvas: Canvas, scale: Scale, line_at: Callable[[float], list[Point]]) -> None:
    canvas.lines(map(line_at, scale.ticks), GRID, 0.7)
    if scale.ticks[0] <= 0 <= scale.ticks[-1]:
        canvas.lines([line_at(0)], MUTED, 0.8)


def headed(title: str, series: Sequence[Series], simulated: bool) -> tuple[Canvas, float]:
    """A canvas with the title and the legend, and the height that they take."""
    canvas, heading = Canvas(WIDTH), wrapped(title, 88, 3)
    canvas.text(MARGIN, 0.16 + 0.085 * heading.count("\n"), heading, size=10.5, is_bold=True)
    if simulated:
        canvas.text(WIDTH - MARGIN, 0.16, "SIMULATION", anchor="end", size=8, colour="#7a4b00")
    x, y = MARGIN, 0.42 + 0.17 * heading.count("\n")
    for number, one in enumerate(series):
        before, after = (
            any(o.count == one.count for o in near)
            for near in (series[number - 1 : number], series[number + 1 : number + 2])
        )
        count = f" ({'each ' * before}{one.count})" if one.count and not after else ""  # said once for a run of equals
        text = wrapped(one.name, 60, 1) + count
        width = 0.3 + LETTER * 0.9 * len(text)
        if x > MARGIN and x + width > WIDTH:
            x, y = MARGIN, y + 0.18
        canvas.markers([(x + 0.05, y)], one.position, one.colour, opacity=one.opacity)
        canvas.text(x + 0.15, y, text, size=8.5)
        x += width
    return canvas, y + 0.16


def headings(row: Sequence[Panel], width: float) -> list[str]:
    """If one title's last part needs a line of its own, all do, so that the row reads across."""
    titles = [wrapped(panel.title, int(width / BOLD_LETTER), 3) for panel in row]
    is_broken = any("\n" in title for title in titles)
    return ["\n".join(title.rsplit(" · ", 1)) if is_broken and "\n" not in title else title for title in titles]


def heading_height(titles: Sequence[str]) -> float:
    return max((0.1 + LINE * (title.count("\n") + 1) for title in titles if title), default=0.05)


def panel_heading(canvas: Canvas, left: float, bottom: float, title: str) -> None:
    if title:
        canvas.text(left, bottom - 0.05 - LINE * (title.count("\n") + 1) / 2, title, is_bold=True)


def column_count(panels: int) -> int:
    return min(panels, 4) if panels <= 4 or panels % 4 == 0 else math.ceil(panels / math.ceil(panels / 3))


def wrapped(text: str, letters: int, lines: int) -> str:
    """A title's parts go on lines of their own where that fits."""
    for parts in (text.rsplit(" · ", 1), text.split(" · ")):
        if len(text) > letters and len(parts) <= lines and all(len(part) <= letters for part in parts):
            return "\n".join(parts)
    return textwrap.fill(text, letters, max_lines=lines, placeholder="…")


def defined(estimates: Sequence[Estimate | None]) -> list[tuple[int, float, float, float]]:
    """Position, value and interval of each estimate that has a value."""
    return [
        (index, e.value, e.value if e.low is None else e.low, e.value if e.high is None else e.high)
        for index, e in enumerate(estimates)
        if e and e.value is not None
    ]
