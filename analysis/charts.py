"""Shares drawn as SVG, one small chart per question so that a page can lay them out at any width."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.stats import Estimate

# People are dark; the rest are Okabe and Ito's colours and then Tol's, which colour-blind readers can tell apart.
PEOPLE_COLOUR = "#22303c"
MODEL_COLOURS: tuple[str, ...] = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MODEL_COLOURS += ("#882255", "#999933", "#332288", "#8c8c8c", "#44aa99", "#aa4499")
MARKERS = "osD^vPXh"
INK, GRID = "#3d4a55", "#e2e6e9"
WIDTH_INCHES = 3.9
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bystander",  # the same data gives the same file
    "text.parse_math": False,  # a label with two dollar signs is not a formula
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
}
STYLE_LOCK = Lock()  # matplotlib's settings are global


@dataclass(frozen=True)
class Series:
    position: int  # 0 for people, then each model in turn; it fixes the colour
    estimates: Sequence[Estimate]
    is_thin: bool  # too few scenarios for intervals, so drawn faintly lest it look the surest

    @property
    def ink(self) -> dict[str, Any]:
        return {"color": colour(self.position), "alpha": 0.45 if self.is_thin else 1}


def colour(position: int) -> str:
    return MODEL_COLOURS[(position - 1) % len(MODEL_COLOURS)] if position else PEOPLE_COLOUR


def bar_chart(name: str, labels: Sequence[str], series: Sequence[Series], top: float, *, simulated: bool) -> str:
    height = 0.45 + len(labels) * max(0.46, 0.14 * len(series) + 0.1)
    wrapped = [textwrap.fill(label, 18, max_lines=3, placeholder="…") for label in labels]
    longest = max(len(line) for label in wrapped for line in label.splitlines() or [""])
    with canvas(height, left=0.25 + 0.065 * longest, bottom=0.3, simulated=simulated) as axes:
        thickness = 0.78 / len(series)
        for slot, one in enumerate(series):
            if not (points := defined(one)):
                continue
            rows, values, lows, highs = zip(*points, strict=True)
            places = [row - 0.39 + (slot + 0.5) * thickness for row in rows]
            axes.hlines(places, 0, values, linewidth=8.5, **one.ink)
            axes.hlines(places, lows, highs, color="white", linewidth=2.2)
            axes.hlines(places, lows, highs, color=PEOPLE_COLOUR, linewidth=0.9)
            for place, value, high in zip(places, values, highs, strict=True):
                axes.text(high + top * 0.015, place, f"{value:.0%}", va="center", fontsize=8)
        axes.set(xlim=(0, top * 1.18), ylim=(len(labels) - 0.5, -0.5))
        axes.set_yticks(range(len(labels)), wrapped)
        percent_axis(axes.xaxis, top)
        return as_svg(axes, name)


def line_chart(name: str, labels: Sequence[str], series: Sequence[Series], top: float, *, simulated: bool) -> str:
    with canvas(2.3, left=0.5, bottom=0.45, simulated=simulated) as axes:
        for slot, one in enumerate(series):
            if not (points := defined(one)):
                continue
            columns, values, lows, highs = zip(*points, strict=True)
            places = [column + (slot - (len(series) - 1) / 2) * 0.045 for column in columns]
            marker = MARKERS[one.position % len(MARKERS)]
            axes.vlines(places, lows, highs, linewidth=1.1, **one.ink)
            style = f"{marker}{':' if one.is_thin else '-'}"
            axes.plot(places, values, style, markersize=4.5, linewidth=1.8, clip_on=False, **one.ink)
        axes.set(xlim=(-0.4, len(labels) - 0.6), ylim=(0, top * 1.04))
        width = max(6, 48 // len(labels))
        axes.set_xticks(range(len(labels)), [textwrap.fill(x, width, max_lines=2, placeholder="…") for x in labels])
        percent_axis(axes.yaxis, top)
        return as_svg(axes, name)


def defined(series: Series) -> list[tuple[int, float, float, float]]:
    """Position, value and interval of each estimate that has a value."""
    return [
        (index, e.value, e.value if e.low is None else e.low, e.value if e.high is None else e.high)
        for index, e in enumerate(series.estimates)
        if e.value is not None
    ]


@contextmanager
def canvas(height: float, *, left: float, bottom: float, simulated: bool) -> Iterator[Axes]:
    """Sizes are in inches."""
    with STYLE_LOCK, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's browser draws the text
        figure = Figure(figsize=(WIDTH_INCHES, height))
        x, y = left / WIDTH_INCHES, bottom / height
        axes = figure.add_axes((x, y, 0.98 - x, 1 - y - 0.15 / height), frameon=False, axisbelow=True)
        axes.tick_params(length=0, pad=6)
        if simulated:
            figure.text(0.98, 1 - 0.02 / height, "SIMULATION", ha="right", va="top", fontsize=7, color="#7a4b00")
        yield axes


def percent_axis(axis: Any, top: float) -> None:
    axis.set_ticks(
        [tick for tick in MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(0, top) if tick <= top + 1e-9]
    )
    axis.set_major_formatter(lambda share, _: f"{round(share * 100, 1):g}%")
    axis.grid(color=GRID)


def as_svg(axes: Axes, name: str) -> str:
    """Ready to stand inside HTML beside other charts, whose ids it must not repeat."""
    file = io.StringIO()
    figure: Any = axes.figure
    figure.savefig(file, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = file.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    return re.sub(r"<[^>]+>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{name}-", tag[0]), svg)
