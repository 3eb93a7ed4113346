"""Text, lines and markers, placed in inches from the top left and written as SVG.

The charts need nothing more. Through matplotlib, the same marks added seconds to each report.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import Literal

INK, MUTED, GRID, SHADE = "#1c2730", "#55626d", "#dfe4e8", "#f3f5f6"
FONTS = "system-ui, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"
POINTS = 72  # to an inch
NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# Each is a path that starts from its centre. They tell the series apart on a page printed in grey.
MARKERS = (
    "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0z",
    "m-2.3-2.3h4.6v4.6h-4.6z",
    "m0-3.2l3.2 3.2l-3.2 3.2l-3.2-3.2z",
    "m0-3.2l3 5.4h-6z",
    "m0 3.2l3-5.4h-6z",
    "m-1-3h2v2h2v2h-2v2h-2v-2h-2v-2h2z",
    "m-3.2 0l5.4-3v6z",
    "m3.2 0l-5.4-3v6z",
)

Point = tuple[float, float]


class Canvas:
    def __init__(self, width: float) -> None:
        self._width = width
        self._marks: list[str] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: float = 9,
        colour: str = INK,
        anchor: Literal["start", "middle", "end"] = "start",
        is_bold: bool = False,
    ) -> None:
        """Writes text, with its lines centred on `y`."""
        lines = as_xml(text).split("\n")
        style = f'font-size="{size}" fill="{colour}" text-anchor="{anchor}"'
        if is_bold:
            style += ' font-weight="600"'
        for number, line in enumerate(lines):
            baseline = y * POINTS + (number - (len(lines) - 1) / 2 + 0.3) * 1.15 * size
            self._marks.append(f'<text x="{x * POINTS:.1f}" y="{baseline:.1f}" {style}>{line}</text>')

    def lines(
        self, lines: Iterable[Sequence[Point]], colour: str, width: float, *, opacity: float = 1, dotted: bool = False
    ) -> None:
        """Draws lines through their points. `width` is in typographic points."""
        path = "".join("M" + "L".join(map(svg_point, line)) for line in lines if line)
        if not path:
            return
        style = f'stroke="{colour}" stroke-width="{width:.1f}" opacity="{opacity}"'
        if dotted:
            style += ' stroke-dasharray="2"'
        self._marks.append(f'<path d="{path}" fill="none" {style}/>')

    def band(self, x: float, y: float, width: float, height: float) -> None:
        """Shades a strip behind a row's marks."""
        self.lines([[(x, y + height / 2), (x + width, y + height / 2)]], SHADE, height * POINTS)

    def markers(self, points: Iterable[Point], shape: int, colour: str, *, opacity: float = 1) -> None:
        marker = MARKERS[shape % len(MARKERS)]
        path = "".join(f"M{svg_point(point)}{marker}" for point in points)
        if path:
            self._marks.append(f'<path d="{path}" fill="{colour}" opacity="{opacity}"/>')

    def svg(self, height: float) -> str:
        size = f'width="{self._width:g}in" height="{height:.2f}in" viewBox="0 0 {svg_point((self._width, height))}"'
        start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{FONTS}">'
        return "\n".join([start, '<rect width="100%" height="100%" fill="#fff"/>', *self._marks, "</svg>\n"])


def svg_point(point: Point) -> str:
    return f"{point[0] * POINTS:.1f} {point[1] * POINTS:.1f}"


def as_xml(text: str) -> str:
    return escape(NOT_IN_XML.sub("\ufffd", text))
