import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation import limits
from annotation.items.markdown import markdown_html
from annotation.items.markup import cell_html
from annotation.spec import Questionnaire
from tests.support.every_kind import REACTION, WITH_CODE, WITH_TABLE, chat

TAGS = {*"p br hr em strong s code pre a ul ol li blockquote div table thead tbody tr th td".split()}  # noqa: SIM905
ATTRIBUTES = {"class", "href", "target", "rel", "dir", "tabindex", "start"}
PIECES = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!-- a -->", '" onclick="x', "&#106;", "\\"),
    *("![a](https://example.org/a.png)", "[a](", "javascript:alert(1)", "https://example.org/", "//example.org", ")"),
    *("<", ">", "`", "```", "\n", "\n\n", "| a | b |\n|:-:|--:|\n", "# ", "- ", "1. ", "> ", "*", "    ", "[x]: "),
]


class Markup(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markdown_html(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_code_keeps_its_spaces_and_a_table_its_alignment():
    html = markdown_html("```python\nif a < b:\n    go()\n```\n\n| n |\n|--:|\n| 1 |")

    assert "<code>if a &lt; b:\n    go()\n</code></pre>" in html
    assert '<td class="to-right">1</td>' in html


@pytest.mark.parametrize("prefix", ["", "> "])
def test_a_row_with_more_cells_than_its_header_loses_no_word(prefix):
    lines = [
        "Compare:",
        "| Name | Test |",
        "|---|---|",
        "| or | `a || b` is true |",
        "short",
        "a | b | c",
        "| x | y | |",
    ]
    html = markdown_html("\n".join(prefix + line for line in lines))

    assert re.findall("<td>(.*)</td>", html) == [
        "or",
        "<code>a || b</code> is true",
        "short",
        "",
        "a",
        "b | c",
        "x",
        "y",
    ]


def test_code_that_starts_on_its_fences_line_is_shown_and_a_language_is_not():
    assert Markup('```{"a": 1,\n"b": 2}\n```').text == '{"a": 1,\n"b": 2}\n\n'
    assert Markup("```c++\ngo();\n```").text == "go();\n\n"


def test_the_turns_of_a_chat_share_one_allowance_of_marks():
    spec = Questionnaire.model_validate({"item_format": "chat", "questions": [REACTION]})
    padded = "|a" * 30 + "|\n" + "|-" * 30 + "|" + "\nx" * 30

    assert cell_html(spec, chat(padded, padded), "en").count("<table>") == 2
    assert cell_html(spec, chat(*[padded] * 300), "en").count('<p class="as-typed">|a|a') == 300


def test_the_longest_item_of_ordinary_markdown_is_rendered():
    reply = (
        f"## A step\n\n{WITH_CODE}\n\n{WITH_TABLE}\n\n"
        + "- It is **one** of the things that [1] says, and it takes the rest of a line to say it.\n" * 5
    )
    times = limits.ITEM_CHARACTERS // len(reply)

    assert markdown_html(reply * times).count("<table>") == times


def test_an_empty_header_is_a_plain_cell():
    assert "<tr>\n<td></td>\n<th>n</th>" in markdown_html("| | n |\n|---|---|\n| a | 1 |")


def test_a_line_break_stays_and_a_heading_leaves_the_pages_outline_alone():
    assert markdown_html("# Title\none\ntwo") == '<p class="like-h1"><strong>Title</strong></p>\n<p>one<br>\ntwo</p>\n'


def test_a_link_opens_apart_and_tells_nothing_of_the_raters_address():
    attributes = {"href": "https://example.org/", "target": "_blank", "rel": "noopener noreferrer nofollow"}

    assert Markup("[here](https://example.org/)").tags == [("p", {}), ("a", attributes)]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<!-- a note for the model -->",
        "![cat](https://example.org/cat.png)",
        "![cat](data:image/png;base64,AAAA)",
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt:alert(1))",
        "[a](withdraw/)",
        "[a](//example.org)",
        "[note]: https://example.org/",
        "[note]: hidden",
        ">" * 200 + " deep",
        "|a" * 100 + "|\n" + "|-" * 100 + "|" + "\nrow" * 100,
        "*a* " + "[" * 10_000,
        "*a* " + "[:::::::::" * 3_000,
        "- a\n" * 12_000 + "end",
    ],
    ids=lambda text: text[:20],
)
def test_what_could_run_load_or_hide_is_shown_as_it_was_typed(text):
    markup = Markup(text)

    assert ([tag for tag, _ in markup.tags], markup.text.strip()) == (["p"], text)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_no_text_gives_any_but_the_harmless_tags(text):
    for tag, attributes in Markup(text).tags:
        assert tag in TAGS
        assert attributes.keys() <= ATTRIBUTES
        assert attributes.get("href", "https://").startswith("https://")
