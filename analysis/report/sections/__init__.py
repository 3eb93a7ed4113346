"""A study's report, section by section. Each takes the `ReportContext`, and gives None if it has nothing to say."""

from analysis.report.context import ReportContext
from analysis.report.page.blocks import ReportSection
from analysis.report.ranking_cautions import with_caution
from analysis.report.sections.agreement import agreement_section
from analysis.report.sections.answers import largest_gaps_section, question_sections
from analysis.report.sections.classification import classification_section
from analysis.report.sections.correlations import correlations_section
from analysis.report.sections.curves import curves_section
from analysis.report.sections.exclusions import exclusions_section
from analysis.report.sections.items import items_section
from analysis.report.sections.likeness import likeness_section
from analysis.report.sections.measures import contrasts_section, headline_section, measures_section
from analysis.report.sections.methods import methods_section
from analysis.report.sections.opening import opening_section
from analysis.report.sections.predicted import predicted_section
from analysis.report.sections.published import published_section
from analysis.report.sections.splits import splits_section
from analysis.report.sections.strengths import strengths_section


def sections_of(material: ReportContext) -> list[ReportSection]:
    """The report's sections, in order."""
    context = material  # the argument keeps the name under which it was released
    if not context.dataset.item_keys:
        return [opening_section(context), methods_section(context)]
    comparisons = [likeness_section(context), largest_gaps_section(context)]
    if not context.has_any_distance:
        comparisons.reverse()
    of_every_source = [
        headline_section(context),
        *comparisons,
        items_section(context),
        *question_sections(context),
        measures_section(context),
        contrasts_section(context),
        curves_section(context),
        classification_section(context),
        strengths_section(context),
        correlations_section(context),
        splits_section(context),
        predicted_section(context),
    ]
    sections = [
        opening_section(context),
        *(with_caution(context, section) for section in of_every_source),
        agreement_section(context),
        exclusions_section(context),
        with_caution(context, published_section(context)),
        methods_section(context),
    ]
    return [section for section in sections if section]
