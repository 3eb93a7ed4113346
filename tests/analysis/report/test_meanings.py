"""Every figure that a report shows has a phrase that explains it."""

import re

import pytest

from analysis.report.building import study_report
from analysis.report.meanings import MEANINGS
from analysis.report.page.blocks import ReportTable
from annotation.files.study_file.reading import bundled_studies
from bystander.install.demo import demo_simulation

pytestmark = [pytest.mark.slow, pytest.mark.django_db]


def is_unexplained(block):
    """A cell whose small print is an interval holds a figure, and so must name its metric."""
    cells = [cell for row in block.rows for cell in row.cells] if isinstance(block, ReportTable) else []
    return any(re.search(r"\d%? to ", cell.detail) and not cell.metric for cell in cells)


@pytest.mark.parametrize("slug", sorted(bundled_studies()))
def test_every_figure_in_a_bundled_studys_report_is_explained(slug):
    document = study_report(demo_simulation(slug)).document
    blocks = [block for section in document.sections for block in section.blocks]

    metrics = {document.summary.ranking.metric, *(metric for block in blocks for metric in block.metrics)}

    assert metrics - MEANINGS.keys() == set()
    assert [block.title for block in blocks if is_unexplained(block)] == []
    assert [metric for metric in metrics if MEANINGS[metric].phrase not in document.body] == []
