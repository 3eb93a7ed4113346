"""Puts a study's page together: its summary, its chapters and the meanings of its figures."""

from analysis.report.context import ReportContext
from analysis.report.meanings import MEANINGS
from analysis.report.page.document import Document
from analysis.report.sections import sections_of
from analysis.report.summaries.choosing import lead_of


def document_of(context: ReportContext, title: str, credit: str = "") -> Document:
    summary, chapter = lead_of(context)
    return Document(title, sections_of(context, chapter), context.is_simulation, credit, summary, MEANINGS)
