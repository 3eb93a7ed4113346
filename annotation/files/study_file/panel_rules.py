"""The keys of a study file that are for a crowd, and mean nothing in a panel."""

from collections.abc import Iterator

from annotation.files.study_file.shape import Problem
from annotation.spec import StudySpec

REFUSED = {
    "checks": "a panel has no checks, as its raters are chosen and nobody is excluded by a rule. Write checks: [].",
    "cohorts": "a panel is one group of raters. Give each group a study of its own.",
    "planned_raters": "a panel shares out all its items among those who are invited.",
}
UNUSED = {
    "items_per_rater": "has no effect in a panel, where each rater's share follows from ratings_per_item.",
    "minutes_to_finish": "has no effect in a panel, whose raters have no time limit.",
}


def panel_problems(spec: StudySpec) -> Iterator[Problem]:
    if not spec.is_panel:
        return
    for key, reason in REFUSED.items():
        if getattr(spec, key):
            yield (key,), reason
    if spec.recruitment.source != "link":
        yield ("recruitment", "source"), "a panel's raters come by personal links, and from no platform."


def panel_warnings(spec: StudySpec) -> Iterator[Problem]:
    if spec.is_panel:
        for key, reason in UNUSED.items():
            if getattr(spec, key) != StudySpec.model_fields[key].default:
                yield (key,), reason
