"""Where the console's shared pages lead to the report."""

from annotation.hooks import PageLink
from annotation.models import Study
from annotation.studies.needs import Need, NextStep


def tab_links() -> list[PageLink]:
    return [PageLink("Report", "report")]


def link_after_import() -> PageLink:
    return PageLink("See the report", "report")


def suggest_step(study: Study, need: Need) -> NextStep | None:
    if need is Need.SAMPLE_REPORT:
        return NextStep("See what a report looks like", "Its raters are made up.", "report", "Read the report")
    if need is Need.COMPARISON:
        return NextStep("See where they part", "People and a model have both answered.", "report", "Read the report")
    return None
