"""A study's report, section by section. Each takes the `ReportContext`, and gives nothing where it has nothing to say."""

from analysis.report.context import ReportContext
from analysis.report.page.blocks import Section
from analysis.report.ranking_cautions import with_caution
from analysis.report.sections import (
    agreement,
    answers,
    classification,
    correlations,
    exclusions,
    items,
    likeness,
    measures,
    methods,
    opening,
    predicted,
    published,
    splits,
    strengths,
)


def sections_of(context: ReportContext) -> list[Section]:
    if not context.dataset.item_keys:
        return [opening.opening(context), methods.methods(context)]
    comparisons = [likeness.likeness(context), answers.largest_gaps(context)]
    if not any(opening.has_distance(context, source) for source in context.dataset.compared):
        comparisons.reverse()
    of_every_source = [
        measures.headline(context),
        *comparisons,
        items.items(context),
        *answers.questions(context),
        measures.measures(context),
        measures.contrasts(context),
        measures.curves(context),
        classification.classification(context),
        strengths.strengths(context),
        correlations.correlations(context),
        splits.splits(context),
        predicted.predicted(context),
    ]
    sections = [
        opening.opening(context),
        *(with_caution(context, section) for section in of_every_source),
        agreement.agreement(context),
        exclusions.exclusions(context),
        with_caution(context, published.published(context)),
        methods.methods(context),
    ]
    return [section for section in sections if section]
