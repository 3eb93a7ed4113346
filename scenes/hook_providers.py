"""What Scenes adds to the console's shared pages. Most of it is for a seat: a study whose items are group chats."""

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from annotation.hooks import Counterpart, PageLink
from annotation.models import Role, Study
from annotation.studies.needs import Need, NextStep
from scenes.display.progress import progress_of_each
from scenes.models import SceneRun
from scenes.seat.outages import why_closed


def top_bar_links() -> list[PageLink]:
    return [PageLink("Scenes", "scenes")]


def suggest_step(study: Study, need: Need) -> NextStep | None:
    """Leads a seat's owner to its chats, in place of the usual run or report."""
    run = SceneRun.objects.filter(study=study).first()
    if run is None:
        return None
    address = run.get_absolute_url()
    if study.state != Study.State.CLOSED and why_closed(run):
        advice = "The chats cannot be played, so no new rater is admitted. Their run says why."
        return NextStep("Get the chats going again", advice, action="See the run", address=address, is_blocking=True)
    if need in (Need.MODEL, Need.COMPARISON, Need.SAMPLE_REPORT):
        advice = "The chats and their report are under Scenes, where a model can play the same scenarios."
        return NextStep("Read the chats", advice, action="See the chats", address=address)
    return None


def command_counterparts() -> list[Counterpart]:
    seating = Counterpart(
        r"with: bystander scenes seat SLUG(?: --study FILE)?",
        "with “Seat people”, under Scenes.",
        "by starting a scenes run with the subject human and a slug.",
    )
    return [seating]


def overview_tile(study: Study, role: Role) -> SafeString | None:
    seats = progress_of_each(SceneRun.objects.filter(study=study).select_related("ledger", "study"))
    if not seats:
        return None
    return render_to_string("scenes/overview_tile.html", {"progress": seats[0]})


def note_against_runs(study: Study) -> SafeString | None:
    run = SceneRun.objects.filter(study=study).first()
    if run is None:
        return None
    return render_to_string("scenes/note_against_runs.html", {"run": run})
