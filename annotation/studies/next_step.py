"""The one thing that a study most needs next."""

from dataclasses import dataclass
from typing import Any

from django.dispatch import Signal

from annotation.errors import counted
from annotation.models import Respondent, Study
from annotation.respondents.queries import people
from annotation.respondents.standings import awaiting_review

# Sent with `study` and the usual `step`. A receiver that knows the study better returns another `NextStep`.
step_chosen = Signal()


@dataclass(frozen=True)
class NextStep:
    title: str
    advice: str
    page: str = ""  # a URL name that takes the slug
    action: str = ""
    address: str = ""  # in place of `page`, for one that is not the study's own
    is_blocking: bool = False  # until it is taken, no rater can enter


def next_step(study: Study) -> NextStep:
    step = usual_step(study)
    replies: list[tuple[Any, Any]] = step_chosen.send(Study, study=study, step=step)
    for _, other in replies:
        step = other or step
    return step


def usual_step(study: Study) -> NextStep:
    present = people(study).filter(has_left=False)
    has_people = present.filter(standing=Respondent.Standing.INCLUDED).exists()
    if study.is_simulation:
        return NextStep("See what a report looks like", "Its raters are made up.", "report", "Read the report")
    if study.state == Study.State.DRAFT and not has_people:
        advice = "Go through it as a rater would, which stores nothing. Once anyone answers, its questions are fixed."
        return NextStep("Try it, then open it", advice, "preview", "Preview as a rater")
    if caught := awaiting_review(study).count():
        advice = "A check excluded or flagged them. Look at the evidence, and decide on each."
        return NextStep(f"Review {counted(caught, 'participant')}", advice, "participants", "Review them")
    if study.state == Study.State.PAUSED:
        return NextStep("Open it again, or close it", "While it is paused, no new rater can enter.")
    if not has_people and study.state == Study.State.OPEN:
        advice = "Send out the rater link, or list the study on a platform."
        return NextStep("Recruit raters", advice, "recruitment", "Set up recruitment")
    if not has_people:
        advice = "No rater's answers count yet. Open the study again, or import ratings that you have."
        return NextStep("Add people's answers", advice, "data", "Import ratings")
    if not study.respondents.filter(kind=Respondent.Kind.MODEL, standing=Respondent.Standing.INCLUDED).exists():
        return NextStep("Ask a model", "Put the same questions to a model, to compare it.", "run-new", "Start a run")
    if study.state == Study.State.CLOSED:
        advice = "Read the report, then export the data, a public package or an archive."
        return NextStep("Publish the data", advice, "data", "Export the data")
    return NextStep("See where they part", "People and a model have both answered.", "report", "Read the report")
