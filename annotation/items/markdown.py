"""Renders an item's Markdown, which anyone may have written. Nothing in it runs, loads or stays hidden."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.token import Token

SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)  # a relative one could lead to the rater's own pages
DEEPEST_NESTING = 20  # the parser drops whatever lies deeper
UNDER_A_HEADER = re.compile(r"[\s>|:-]+")
SPARE_CELLS = 1_000
MARK = re.compile(r"[\r\n!#$%&*+:<=>@\[\\\]^_`{|}~-]|\d[.)]")  # where the parser has work to do
MOST_MARKS = 20_000  # in one cell of an item
BRACKET_WEIGHT = 3  # the parser looks far ahead from each [ for the rest of a link
LANGUAGE_OF_CODE = re.compile(r"[\w+#.-]*")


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
        """What follows an opening fence is shown too, unless it only names a language."""
        opening, code = tokens[index].info.strip(), tokens[index].content
        shown = code if LANGUAGE_OF_CODE.fullmatch(opening) else f"{opening}\n{code}"
        return f'<pre dir="ltr" tabindex="0"><code>{escape(shown)}</code></pre>\n'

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


def whole_table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """The parser drops what a row has beyond its header's width, as after a | in code. Here the last cell takes it."""
    start = len(state.tokens)
    if not table(state, first_line, end_line, silent):
        return False
    row: list[Token] = []
    for token in state.tokens[start:]:
        if token.type == "inline":
            row.append(token)
        elif token.type == "tr_close" and row[-1].map:
            typed = escapedSplit(getLine(state, row[-1].map[0]).strip().removeprefix("|"))
            last, *beyond = typed[len(row) - 1 :] or [""]
            if "".join(beyond).strip():
                row[-1].content = "|".join([last, *beyond]).removesuffix("|").strip()
            row = []
    return True


# Without the rule `reference`, a line such as "[note]: text" is shown, and a model reads nothing that people do not.
PARSER = ItemParser("js-default", {"breaks": True, "maxNesting": DEEPEST_NESTING}, renderer_cls=ItemRenderer).disable(
    "reference"
)
PARSER.block.ruler.at("table", whole_table, {"alt": ["paragraph"]})  # a table may follow a paragraph directly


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


def is_too_dense(texts: Iterable[str]) -> bool:
    """Whether rendering these texts together would hold a page up."""
    marks = 0
    for text in texts:
        marks += len(MARK.findall(text)) + (BRACKET_WEIGHT - 1) * text.count("[") + most_table_cells(text)
    return marks > MOST_MARKS


def as_typed_html(text: str) -> SafeString:
    return SafeString(f'<p class="as-typed">{escape(text)}</p>')


@lru_cache(maxsize=256)
def markdown_html(text: str) -> SafeString:
    """The HTML, or the text as it was typed if rendering would lose a part of it or take seconds."""
    if most_table_cells(text) > len(text) + SPARE_CELLS or is_too_dense([text]):
        return as_typed_html(text)
    tokens = PARSER.parse(text)
    if not tokens or any(token.level >= DEEPEST_NESTING - 1 for token in tokens):
        return as_typed_html(text)
    return SafeString(PARSER.renderer.render(tokens, PARSER.options, {}))
