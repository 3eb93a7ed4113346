"""Estimates with their intervals, in panels that share a scale. Each chart is a whole SVG, with its own legend."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from analysis.report.page.canvas import GRID, MUTED, POINTS, SHADE, Canvas, Point
from analysis.report.page.colours import Series
from analysis.report.page.numbers import Style, written
from analysis.stats import Estimate

WIDTH, MARGIN, GUTTER = 9.0, 0.08, 0.42  # inches
LETTER = 0.066  # the mean width of a letter at 9 points, generously
BOLD_LETTER, DIGIT = 0.08, 0.068  # the same in a heading, and in a dot's label
TITLE_LETTER = 0.088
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
    metrics: Sequence[str] = ()  # those that it draws, for the page to explain


class Dot(NamedTuple):
    """One estimate, as it is drawn."""

    position: float  # among the panel's labels
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scale:
    """The axis that a chart's panels share."""

    ticks: list[float]
    style: Style

    @classmethod
    def over(cls, panels: Sequence[Panel], style: Style, steps: int, span: tuple[float, float]) -> "Scale":
        """Makes a scale of round ticks that covers `span` and every estimate, in about `steps` steps."""
        ends = list(span)
        for panel in panels:
            for estimates in panel.estimates:
                ends += numbers_in(estimates)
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
        unit = "%" if self.style == "percent" else ""
        return f"{sign}{number:g}{unit}".replace("-", "−")


def interval_chart(
    title: str,
    panels: Sequence[Panel],
    series: Sequence[Series],
    *,
    style: Style,
    simulated: bool,
    span: tuple[float, float] = (0, 0),
) -> Chart:
    """Draws a row for each label, with a dot and a line for each series. The scale covers at least `span`."""
    canvas, top = start_chart(title, series, simulated)
    shares_labels = all(panel.labels == panels[0].labels for panel in panels)
    columns = column_count(len(panels)) if shares_labels else min(2, len(panels))
    scale = Scale.over(panels, style, 4 if columns > 2 else 6, span)
    labels, longest_line = wrap_labels(panels, label_letters(shares_labels, columns))
    label_width = 0.28 + LETTER * longest_line
    own_label_width = 0 if shares_labels else label_width
    step = (WIDTH - 2 * MARGIN - label_width + own_label_width) / columns
    width = step - own_label_width - GUTTER - (0.12 if len(series) <= 2 else 0)
    row_height = max(0.34, 0.1 + len(series) * (0.125 if len(series) <= 2 else 0.068))
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        titles = wrap_titles(row, step - 0.1)
        top += titles_height(titles)
        for column, panel in enumerate(row):
            left = MARGIN + label_width + column * step
            draw_panel_title(canvas, left - own_label_width, top, titles[column])
            if column == 0 or not shares_labels:
                for number, label in enumerate(labels[start + column]):
                    canvas.text(left - 0.14, top + (number + 0.5) * row_height, label, anchor="end")
            draw_rows(canvas, panel, series, scale, (left, top), width, row_height)
        top += row_height * max(len(panel.labels) for panel in row) + 0.34
    return Chart(title, canvas.svg(top))


def label_letters(shares_labels: bool, columns: int) -> int:
    """How many letters fit on a line of a row's label."""
    if not shares_labels:
        return 20
    return 36 if columns < 3 else 28


def wrap_labels(panels: Sequence[Panel], letters: int) -> tuple[list[list[str]], int]:
    """Wraps each panel's labels, and also gives the length of the longest line."""
    by_panel, lines = [], []
    for panel in panels:
        labels = [wrap_text(label, letters, 2) for label in panel.labels]
        by_panel.append(labels)
        for label in labels:
            lines += label.split("\n")
    return by_panel, max(map(len, lines))


def draw_rows(
    canvas: Canvas, panel: Panel, series: Sequence[Series], scale: Scale, corner: Point, width: float, row_height: float
) -> None:
    left, top = corner
    bottom = top + row_height * len(panel.labels)

    def place(row: float, value: float) -> Point:
        return left + width * scale.fraction(value), top + (row + 0.5) * row_height

    stripes = [[place(row, scale.ticks[0]), place(row, scale.ticks[-1])] for row in range(0, len(panel.labels), 2)]
    canvas.lines(stripes, SHADE, row_height * POINTS)
    draw_grid(canvas, scale, lambda tick: [place(-0.5, tick), (place(0, tick)[0], bottom)])
    for tick in scale.ticks:
        canvas.text(place(0, tick)[0], bottom + 0.11, scale.label(tick), anchor="middle", size=8, colour=MUTED)
    for slot, (source, estimates) in enumerate(zip(series, panel.estimates, strict=True)):
        offset = (slot - (len(series) - 1) / 2) * (1 - 0.1 / row_height) / len(series)
        dots = dots_of(estimates, offset)
        draw_series(canvas, source, dots, place)
        if len(series) > 2:  # there is no room to write the values
            continue
        for dot in dots:
            text = written(dot.value, scale.style, is_round=True)
            low_x, y = place(dot.position, dot.low)
            high_x, _ = place(dot.position, dot.high)
            zero_x, _ = place(dot.position, 0)
            x = label_start(DIGIT * len(text), (low_x, high_x), left, zero=zero_x)
            canvas.text(x, y, text, size=7.5, colour=MUTED)


def label_start(width: float, interval: tuple[float, float], edge: float, zero: float) -> float:
    """Where a dot's label starts: after the interval, unless the line at 0 would turn its minus into a plus."""
    before, after = interval[0] - 0.07 - width, interval[1] + 0.07
    if not after - 0.03 < zero < after + width:
        return after
    return before if before > edge - 0.1 else zero + 0.05


def line_chart(
    title: str, panels: Sequence[Panel], series: Sequence[Series], *, simulated: bool, columns: int = 0
) -> Chart:
    """Draws shares as a line for each series, over labels that have an order."""
    canvas, top = start_chart(title, series, simulated)
    columns = min(columns, 4) or column_count(len(panels))
    scale = Scale.over(panels, "percent", 5, (0, 0))
    step = min(4.2, (WIDTH - 2 * MARGIN - 0.45) / columns)
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        titles = wrap_titles(row, step - 0.2)
        top += titles_height(titles) + 0.06
        for tick in scale.ticks:
            y = top + PLOT_HEIGHT * (1 - scale.fraction(tick))
            canvas.text(MARGIN + 0.38, y, scale.label(tick), anchor="end", size=8, colour=MUTED)
        for column, panel in enumerate(row):
            left = MARGIN + 0.45 + column * step
            draw_panel_title(canvas, left, top - 0.06, titles[column])
            draw_lines(canvas, panel, series, scale, (left, top), step - 0.16)
        top += PLOT_HEIGHT + 0.46
    return Chart(title, canvas.svg(top))


def draw_lines(
    canvas: Canvas, panel: Panel, series: Sequence[Series], scale: Scale, corner: Point, width: float
) -> None:
    slot_width = width / len(panel.labels)

    def place(column: float, value: float) -> Point:
        return corner[0] + (column + 0.5) * slot_width, corner[1] + PLOT_HEIGHT * (1 - scale.fraction(value))

    draw_grid(canvas, scale, lambda tick: [place(-0.5, tick), place(len(panel.labels) - 0.5, tick)])
    for column, label in enumerate(panel.labels):
        text = wrap_text(label, max(3, int(slot_width / LETTER * 1.3)), 2)
        x, y = place(column, scale.ticks[0])
        canvas.text(x, y + 0.12 + 0.06 * text.count("\n"), text, anchor="middle", size=7.5)
    for slot, (source, estimates) in enumerate(zip(series, panel.estimates, strict=True)):
        offset = (slot - (len(series) - 1) / 2) * min(0.05, 0.5 / len(series))
        dots = dots_of(estimates, offset)
        path = [place(dot.position, dot.value) for dot in dots]
        thickness = 1.2 if source.position else 2.2
        canvas.lines([path], source.colour, thickness, opacity=source.opacity, dotted=source.is_thin)
        draw_series(canvas, source, dots, place)


def draw_series(canvas: Canvas, source: Series, dots: Sequence[Dot], place: Callable[[float, float], Point]) -> None:
    intervals = [[place(dot.position, dot.low), place(dot.position, dot.high)] for dot in dots]
    centres = [place(dot.position, dot.value) for dot in dots]
    canvas.lines(intervals, source.colour, 1.2, opacity=source.opacity)
    canvas.markers(centres, source.position, source.colour, opacity=source.opacity)


def draw_grid(canvas: Canvas, scale: Scale, line_at: Callable[[float], list[Point]]) -> None:
    canvas.lines(map(line_at, scale.ticks), GRID, 0.7)
    if scale.ticks[0] <= 0 <= scale.ticks[-1]:
        canvas.lines([line_at(0)], MUTED, 0.8)


def start_chart(title: str, series: Sequence[Series], simulated: bool, width: float = WIDTH) -> tuple[Canvas, float]:
    """Makes a canvas with the title and the legend, and also gives the height that they take."""
    canvas = Canvas(width)
    heading = wrap_text(title, int((width - (1 if simulated else 0.2)) / TITLE_LETTER), 3)
    canvas.text(MARGIN, 0.16 + 0.085 * heading.count("\n"), heading, size=10.5, is_bold=True)
    if simulated:
        canvas.text(width - MARGIN, 0.16, "SIMULATION", anchor="end", size=8, colour="#7a4b00")
    x, y = MARGIN, 0.42 + 0.17 * heading.count("\n")
    for number, source in enumerate(series):
        text = wrap_text(source.name, 60, 1) + legend_count(series, number)
        room = 0.3 + LETTER * 0.97 * len(text)
        if x > MARGIN and x + room > width:
            x, y = MARGIN, y + 0.18
        canvas.markers([(x + 0.05, y)], source.position, source.colour, opacity=source.opacity)
        canvas.text(x + 0.15, y, text, size=8.5)
        x += room
    return canvas, y + 0.16


def legend_count(series: Sequence[Series], number: int) -> str:
    """What a series rests on, in brackets. For a run of equal counts it is said once, after the last."""
    count = series[number].count
    equals_previous = number > 0 and series[number - 1].count == count
    equals_next = number + 1 < len(series) and series[number + 1].count == count
    if not count or equals_next:
        return ""
    return f" (each {count})" if equals_previous else f" ({count})"


def wrap_titles(row: Sequence[Panel], width: float) -> list[str]:
    """Wraps a row's titles. If one's last part needs a line of its own, all do, so that the row reads across."""
    titles = [wrap_text(panel.title, int(width / BOLD_LETTER), 3) for panel in row]
    if not any("\n" in title for title in titles):
        return titles
    return [title if "\n" in title else "\n".join(title.rsplit(" · ", 1)) for title in titles]


def titles_height(titles: Sequence[str]) -> float:
    return max((0.1 + LINE * (title.count("\n") + 1) for title in titles if title), default=0.05)


def draw_panel_title(canvas: Canvas, left: float, bottom: float, title: str) -> None:
    if title:
        canvas.text(left, bottom - 0.05 - LINE * (title.count("\n") + 1) / 2, title, is_bold=True)


def column_count(panels: int) -> int:
    if panels <= 4 or panels % 4 == 0:
        return min(panels, 4)
    rows = math.ceil(panels / 3)
    return math.ceil(panels / rows)


def wrap_text(text: str, letters: int, lines: int) -> str:
    """Breaks text into lines. A title's parts go on lines of their own where that fits."""
    for parts in (text.rsplit(" · ", 1), text.split(" · ")):
        if len(text) > letters and len(parts) <= lines and all(len(part) <= letters for part in parts):
            return "\n".join(parts)
    return textwrap.fill(text, letters, max_lines=lines, placeholder="…")


def dots_of(estimates: Sequence[Estimate | None], offset: float) -> list[Dot]:
    """A dot for each estimate that has a value. `offset` keeps it clear of the other series' dots."""
    dots = []
    for index, estimate in enumerate(estimates):
        if estimate and estimate.value is not None:
            low = estimate.value if estimate.low is None else estimate.low
            high = estimate.value if estimate.high is None else estimate.high
            dots.append(Dot(index + offset, estimate.value, low, high))
    return dots


def numbers_in(estimates: Sequence[Estimate | None]) -> list[float]:
    """Every value, and every end of an interval."""
    numbers = []
    for estimate in estimates:
        if estimate:
            numbers += [number for number in (estimate.value, estimate.low, estimate.high) if number is not None]
    return numbers
