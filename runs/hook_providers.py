"""What runs add to the console's shared pages: a tab, a next step, a tile and a preview."""

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from annotation.hooks import PageLink, note_against_runs
from annotation.models import Item, Role, Study
from annotation.studies.needs import Need, NextStep
from runs.display.progress import progress_by_run, trouble_with
from runs.prompting.prompts import build_prompt


def tab_links() -> list[PageLink]:
    return [PageLink("Models", "runs")]


def suggest_step(study: Study, need: Need) -> NextStep | None:
    if need is Need.MODEL:
        return NextStep("Ask a model", "Put the same questions to a model, to compare it.", "run-new", "Start a run")
    return None


def overview_tile(study: Study, role: Role) -> SafeString | None:
    runs = progress_by_run(study)
    others = study.respondents.filter(kind="model", run=None).order_by("pk")
    suits_models = not any(note_against_runs(study))
    if not (runs or others or suits_models):
        return None
    context = {
        "study": study,
        "can_own": role == Role.OWNER,
        "suits_models": suits_models,
        "runs": runs,
        "others": others,
        "trouble": trouble_with(runs),
    }
    return render_to_string("runs/overview_tile.html", context)


def item_preview(study: Study, item: Item) -> SafeString:
    """Shows what a model is asked by default."""
    prompt = build_prompt(study, item.in_language(study.language))
    return render_to_string("runs/prompt_preview.html", {"prompt": prompt.text})
