"""Marks placed in inches from the top left, and saved as SVG.

It uses matplotlib's artists without its axes, whose ticks take ten times as long to draw as everything else.
"""

import io
import re
import warnings
from collections.abc import Iterable, Sequence
from threading import Lock
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

INK, MUTED, GRID = "#1c2730", "#55626d", "#dfe4e8"
STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "bystander"}  # the same data gives the same file
STYLE_LOCK = Lock()  # matplotlib's settings are global
NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
FONTS = "font-family: system-ui, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"

Point = tuple[float, float]


class Canvas:
    def __init__(self, width: float) -> None:
        self.width, self._artists = width, list[Artist]()

    def text(self, x: float, y: float, text: str, *, size: float = 9, color: str = INK, **style: Any) -> None:
        """Lines are centred on `y`."""
        lines = NOT_IN_XML.sub("\ufffd", text).split("\n")
        for number, line in enumerate(lines):
            baseline = y + (number - (len(lines) - 1) / 2 + 0.3) * 1.15 * size / 72
            self._artists.append(Text(x, baseline, line, size=size, color=color, parse_math=False, **style))

    def lines(self, lines: Iterable[Sequence[Point]], **style: Any) -> None:
        points = [point for line in lines for point in (*line, (float("nan"), float("nan")))]
        if points:
            self._artists.append(Line2D(*zip(*points, strict=True), solid_capstyle="butt", **style))

    def markers(self, points: Sequence[Point], marker: str, **style: Any) -> None:
        self.lines([points], marker=marker, linestyle="none", markeredgewidth=0, **style)

    def svg(self, height: float) -> str:
        figure, file = Figure(figsize=(self.width, height)), io.StringIO()
        from_top_left = Affine2D().scale(1, -1).translate(0, height) + figure.dpi_scale_trans
        for artist in self._artists:
            artist.set_transform(from_top_left)
            figure.add_artist(artist)
        with STYLE_LOCK, matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's browser draws the text
            figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        svg = re.sub(r"<style.*?</style>", "", file.getvalue(), count=1, flags=re.DOTALL)
        svg = re.sub(r"<(?:g|text) [^>]+>", plain_tag, svg[svg.index("<svg") :])
        return svg.replace("<svg ", f'<svg style="{FONTS}" ', 1)


def plain_tag(tag: re.Match[str]) -> str:
    """Without the ids that nothing refers to, and the list of fonts that every text repeats."""
    return re.sub(r' id="[^"]*"|font-family: [^;"]*;? ?| transform="rotate\(-?0 [^"]*"', "", tag[0])
