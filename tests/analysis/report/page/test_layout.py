"""Where figures are explained, and what is left out for having nothing to say."""

import pytest

from analysis.report.page.blocks import Cell, Paragraph, ReportSection, ReportTable, TableRow, figure_cell
from analysis.report.page.document import Document
from analysis.report.page.layout import Meaning
from analysis.report.page.pruning import LEFT_OUT, pruned_section, pruned_table
from analysis.stats import Estimate
from tests.analysis.simulated import text_of

FIGURE, UNDEFINED = (figure_cell(Estimate(value), "count", metric="size") for value in (1, None))


def table(*rows, **more):
    return ReportTable("Sizes", ["Row", "A", "B"], rows or [TableRow("one", [FIGURE, FIGURE])], **more)


def explained_in(*sections):
    body = Document("", sections, meanings={"size": Meaning("Size", "how big it is.")}).body
    return [text_of(body, section.anchor).count("Size: how big it is.") for section in sections]


def test_a_figure_is_explained_once_where_it_first_shows():
    sections = [ReportSection("a", "A", [Paragraph("Words.")]), ReportSection("b", "B", [table(), table()])]

    assert explained_in(*sections, ReportSection("c", "C", [table()], is_folded=True)) == [0, 1, 0]


@pytest.mark.parametrize(
    "hidden",
    [ReportSection("a", "A", [table(), table()], is_folded=True), ReportSection("a", "A", [table(display="folded")])],
)
def test_an_explanation_inside_a_fold_is_given_again_outside_it(hidden):
    assert explained_in(hidden, ReportSection("b", "B", [table()])) == [1, 1]


def test_rows_and_columns_with_no_figure_are_left_out_and_the_table_says_so():
    rows = [TableRow("Kept"), TableRow("one", [UNDEFINED, FIGURE]), TableRow("Bare"), TableRow("two", [UNDEFINED] * 2)]

    pruned = pruned_table(table(*rows))

    assert (pruned.columns, pruned.hint) == (["Row", "B"], LEFT_OUT)
    assert pruned.rows == [TableRow("Kept"), TableRow("one", (FIGURE,))]


def test_a_lone_undefined_figure_stays_among_the_others():
    whole = table(TableRow("one", [UNDEFINED, FIGURE]), TableRow("two", [FIGURE, FIGURE]))

    assert pruned_table(whole) == whole


def test_a_section_goes_with_its_last_table():
    empty = table(TableRow("one", [UNDEFINED, Cell()]))

    assert pruned_section(ReportSection("a", "A", [Paragraph("About it."), empty])) is None
    assert pruned_section(ReportSection("a", "A", [empty, table()])).blocks == [table()]
