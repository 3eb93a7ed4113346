"""What fieldwork adds to the console's shared pages: tabs, links, next steps, counters and a preview."""

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString

from annotation.errors import counted
from annotation.hooks import Counterpart, PageLink
from annotation.models import Item, Study
from annotation.respondents.queries import count_by_standing
from annotation.studies.needs import Need, NextStep
from surveys.allocation.coverage import coverage, rated_cohorts
from surveys.fieldwork.cautions import cautions
from surveys.fieldwork.pace import RATERS_ON_A_PAGE, fieldwork_of
from surveys.fieldwork.progress import count_without_outcome
from surveys.flow.forms import PageForm
from surveys.review.decisions import review_queue

PREVIEW = PageLink("Preview as a rater", "preview")


def tab_links() -> list[PageLink]:
    return [
        PageLink("Fieldwork", "fieldwork"),
        PageLink("Participants", "participants"),
        PageLink("Adjudication", "adjudication"),
        PageLink("Recruitment", "recruitment"),
    ]


def design_links() -> list[PageLink]:
    return [PREVIEW]


def entry_path(study: Study) -> str:
    return reverse("entry", args=[study.slug])


def suggest_step(study: Study, need: Need) -> NextStep | None:
    if need is Need.TRIAL:
        advice = "Go through it as a rater would, which stores nothing. Once anyone answers, its questions are fixed."
        return NextStep("Try it, then open it", advice, PREVIEW.page, PREVIEW.label)
    if need is Need.REVIEW:
        waiting = counted(review_queue(study).count(), "participant")
        advice = "A check excluded or flagged them. Look at the evidence, and decide on each."
        return NextStep(f"Review {waiting}", advice, "participants", "Review them")
    if need is Need.RATERS and study.spec.is_panel:
        advice = "Each rater gets a personal link, and their answers count as they are given."
        return NextStep("Invite the panel", advice, "recruitment", "See the panel")
    if need is Need.RATERS:
        advice = "Send out the rater link, or list the study on a platform."
        return NextStep("Recruit raters", advice, "recruitment", "Set up recruitment")
    return None


def command_counterparts() -> list[Counterpart]:
    place = "under Fieldwork › Translations"
    return [
        Counterpart(r"with: bystander translations export \S+ --out FILE", f"{place}.", f"in the console, {place}."),
        Counterpart(r", or with: bystander prolific demographics", ".", r"\g<0>"),
    ]


def overview_summary(study: Study) -> SafeString:
    coverages = [coverage(study, cohort) for cohort in rated_cohorts(study)]
    now = timezone.now()
    context = {
        "study": study,
        "counts": count_by_standing(study),
        "progress": count_without_outcome(study, now),
        "waiting": review_queue(study).count(),
        "coverages": coverages,
        "cautions": list(cautions(study, coverages, fieldwork_of(study, now, latest=RATERS_ON_A_PAGE))),
    }
    return render_to_string("desk/overview_summary.html", context)


def item_preview(study: Study, item: Item) -> SafeString:
    form = PageForm(study.instrument.sections, item.piped_values)
    return render_to_string("desk/rater_preview.html", {"study": study, "item": item, "form": form})
