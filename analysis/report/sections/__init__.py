"""A study's report, section by section. Each takes the `Material`, and gives nothing where it has nothing to say."""

from analysis.report.context import Material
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


def sections_of(material: Material) -> list[Section]:
    if not material.dataset.item_keys:
        return [opening.opening(material), methods.methods(material)]
    comparisons = [likeness.likeness(material), answers.largest_gaps(material)]
    if not any(opening.has_distance(material, source) for source in material.dataset.compared):
        comparisons.reverse()
    of_every_source = [
        measures.headline(material),
        *comparisons,
        items.items(material),
        *answers.questions(material),
        measures.measures(material),
        measures.contrasts(material),
        measures.curves(material),
        classification.classification(material),
        strengths.strengths(material),
        correlations.correlations(material),
        splits.splits(material),
        predicted.predicted(material),
    ]
    sections = [
        opening.opening(material),
        *(with_caution(material, section) for section in of_every_source),
        agreement.agreement(material),
        exclusions.exclusions(material),
        with_caution(material, published.published(material)),
        methods.methods(material),
    ]
    return [section for section in sections if section]
