from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from annotation.console import ConsoleRequest, creator_view, owner_view
from annotation.editing import working_copies
from annotation.editing.reading import STUDY_FILE
from annotation.errors import FAULTS_SHOWN, BystanderError
from annotation.files.study import StudyFile, bundled_studies
from annotation.files.yaml_lines import YamlFile
from annotation.models import Item, Study, WorkingCopy
from annotation.repeats import allow_repeat
from annotation.roles import owned_studies

ITEMS_TO_PREVIEW = 50


@creator_view
@require_http_methods(["GET", "HEAD", "POST"])
def new_study(request: ConsoleRequest) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            return redirect(start(request))
        except BystanderError as refusal:
            error = str(refusal)
    context = {
        "error": error,
        "bundled": {name: YamlFile(path).data for name, path in bundled_studies().items()},
        "studies": owned_studies(request.user).order_by("slug").values_list("slug", flat=True),
    }
    return render(request, "console/new_study.html", context)


def start(request: ConsoleRequest) -> WorkingCopy:
    user, chosen = request.user, request.POST
    if "blank" in chosen:
        return working_copies.start_from_text(working_copies.STARTER, user=user)
    if chosen.get("bundled") in bundled_studies():
        return working_copies.start_from_bundled(chosen.get("bundled", ""), user=user)
    if study := owned_studies(user).filter(slug=chosen.get("copy", "").replace("\0", "")).first():
        return working_copies.start_from_study(study, user=user)
    if upload := request.FILES.get("file"):
        return working_copies.start_from_upload(upload, user=user)
    raise BystanderError("Choose what to start from.")


@owner_view
@require_POST
def edit_study(request: ConsoleRequest, study: Study) -> HttpResponse:
    return redirect(working_copies.start_editing(study, user=request.user))


@creator_view
@require_http_methods(["GET", "HEAD", "POST"])
def editor(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    """Every button sends the text, so none of them loses it. As the researcher types, htmx asks for the verdict."""
    copy, action = get_object_or_404(WorkingCopy, user=request.user, pk=pk), request.POST.get("action")
    if action == "discard":
        working_copies.discard(copy)
        messages.success(request, "The unsaved changes are discarded.")
        return redirect("studies")
    target = working_copies.target_of(copy)
    if "text" in request.POST:
        working_copies.set_text(copy, request.POST.get("text", ""))
        target = working_copies.target_of(copy)
    if upload := request.FILES.get("items"):
        return redirect(working_copies.upload_items(copy, upload))
    if action == "upload":
        copy.refusal = "Choose a file of items first."
    if action == "save":
        return redirect(working_copies.save(copy, may_move="may_move" in request.POST))
    allow_repeat(request)
    verdict, lines = working_copies.check(copy), dict(enumerate(copy.text.split("\n"), start=1))
    context = {
        "copy": copy,
        "target": target,
        "is_behind": target and working_copies.is_behind(copy, target),
        "is_fixed": target and target.respondents.exists(),
        "moves": verdict.moves,
        "fault_count": len(verdict.faults),
        "faults": [
            (fault, lines.get(fault.line or 0) if fault.file == STUDY_FILE else None)
            for fault in verdict.faults[:FAULTS_SHOWN]
        ],
        "preview": verdict.file and preview_of(request, verdict.file),
    }
    is_fragment = "HX-Request" in request.headers
    return render(request, "console/editor_verdict.html" if is_fragment else "console/editor.html", context)


def preview_of(request: ConsoleRequest, file: StudyFile) -> dict[str, Any]:
    """A study and an item that are never saved."""
    rows, languages = file.items[:ITEMS_TO_PREVIEW], file.spec.languages
    row = next((row for row in rows if row.key == request.POST.get("item")), rows[0])
    language = next((code for code in languages if code == request.POST.get("language")), languages[0])
    study = Study(slug=file.spec.slug, spec_json=file.spec.model_dump_json()).in_language(language)
    item = Item(study=study, key=row.key, position=0, text=row.text, scenario=row.scenario, columns=row.columns)
    return {"study": study, "item": item.in_language(language), "rows": rows, "languages": languages}
