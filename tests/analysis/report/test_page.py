"""Charts and tables, for what would make a reader take a figure wrongly."""

from xml.etree import ElementTree

import pytest

from analysis.report.page.blocks import ReportSection, ReportTable, TableRow, figure_cell
from analysis.report.page.charts import Panel, interval_chart
from analysis.report.page.colours import Series
from analysis.report.page.document import Document
from analysis.stats import Estimate
from tests.analysis.simulated import text_of


@pytest.mark.parametrize("lowest", [-0.2, -3])
@pytest.mark.parametrize("points", range(-20, 0))
def test_the_line_at_zero_never_crosses_a_dots_label(points, lowest):
    panel = Panel("", ["gap"], [[Estimate(points / 100, points / 100 - 0.001, points / 100 + 0.001)]])
    chart = interval_chart("", [panel], [Series("bot", 1)], style="points", simulated=False, span=(lowest, 3))

    texts = ElementTree.fromstring(chart.svg).findall("{*}text")
    zero, label = float(next(text for text in texts if text.text == "0").get("x")), texts[-1]

    assert label.text == f"−{-points}"
    assert not float(label.get("x")) - 1 < zero < float(label.get("x")) + 4.5 * len(label.text)


def test_a_note_is_tied_to_its_own_cells_however_many_there_are():
    notes = ["", "One.", "One.", "Two.", "Three.", "Four.", "Five.", "Six.", "Seven."]
    rows = [TableRow("", [figure_cell(Estimate(n, note=note), "count")]) for n, note in enumerate(notes)]

    text = text_of(Document("", [ReportSection("part", "", [ReportTable("", ["", ""], rows)])]).body, "part")

    assert (
        text
        == "0 1 a 2 a 3 b 4 c 5 d 6 e 7 * 8 * a One. b Two. c Three. d Four. e Five. * See the note in results.csv."
    )
