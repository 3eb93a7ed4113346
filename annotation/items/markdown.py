"""Renders an item's Markdown, which anyone may have written. Nothing in it runs, loads or stays hidden."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)  # a relative one could lead to the rater's own pages
DEEPEST_NESTING = 40  # the parser drops whatever lies deeper
UNDER_A_HEADER = re.compile(r"[\s>|:-]+")
SPARE_CELLS = 1_000


class ItemParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(SAFE_LINK.match(url))


class ItemRenderer(RendererHTML):
    """Each method writes the tokens of its name."""

    def image(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Stays text, since a browser would fetch it from another site."""
        return escape(f"![{tokens[index].content}]({tokens[index].attrs['src']})")

    def link_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Opens another tab, so that no answer is lost, and tells the other site nothing of the rater's address."""
        address = escape(tokens[index].attrs["href"])  # an empty one would be the rater's own page
        return f'<a href="{address}" target="_blank" rel="noopener noreferrer nofollow">' if address else "<a>"

    def heading_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Looks like a heading, but stays out of the page's own outline."""
        return f'<p class="like-{tokens[index].tag}"><strong>'

    def heading_close(self, *_: Any) -> str:
        return "</strong></p>\n"

    def code_block(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        return f'<pre dir="ltr" tabindex="0"><code>{escape(tokens[index].content)}</code></pre>\n'

    fence = code_block  # type: ignore[assignment]

    def table_open(self, *_: Any) -> str:
        return '<div class="scrolls" tabindex="0"><table>\n'

    def table_close(self, *_: Any) -> str:
        return "</table></div>\n"

    def td_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Aligns by a class, since the content policy forbids inline styles."""
        cell = tokens[index]
        alignment = str(cell.attrs.get("style", "")).removeprefix("text-align:")
        if not tokens[index + 1].content:  # an empty header is none, to a screen reader
            cell.tag = tokens[index + 2].tag = "td"
        return f'<{cell.tag} class="to-{alignment}">' if alignment else f"<{cell.tag}>"

    th_open = td_open


# Without the rule `reference`, a line such as "[note]: text" is shown, and a model reads nothing that people do not.
PARSER = ItemParser("js-default", {"breaks": True, "maxNesting": DEEPEST_NESTING}, renderer_cls=ItemRenderer).disable(
    "reference"
)


def most_table_cells(text: str) -> int:
    """The parser fills a table's short rows with empty cells, so a small text could make millions."""
    cells = width = 0
    for line in re.split(r"\r\n?|\n", text):
        if not line.strip(" \t"):
            width = 0
        elif UNDER_A_HEADER.fullmatch(line):
            width = max(width, line.count("|"))
        cells += width
    return cells


@lru_cache(maxsize=256)
def markdown_html(text: str) -> SafeString:
    """The HTML, or the text as it was typed if rendering would lose a part of it or take minutes."""
    tokens = [] if most_table_cells(text) > len(text) + SPARE_CELLS else PARSER.parse(text)
    if not tokens or any(token.level >= DEEPEST_NESTING - 1 for token in tokens):
        return SafeString(f'<p class="as-typed">{escape(text)}</p>')
    return SafeString(PARSER.renderer.render(tokens, PARSER.options, {}))
