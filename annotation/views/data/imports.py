"""The pages that upload ratings into a study, preview them, and undo an import."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from annotation.console.pages import ConsoleRequest, as_download, owner_view
from annotation.console.stale_forms import confirmation, version_of
from annotation.errors import BystanderError
from annotation.imports.jobs import close_upload, import_job, preview_job, undo_job
from annotation.imports.undoing import plan_undo
from annotation.imports.uploads import Upload, by_plain_name
from annotation.jobs.running import start_job
from annotation.models import Job, Study
from annotation.views.data.forms import ImportForm, PreviewForm
from annotation.views.data.mapping_form import MappingForm


@owner_view
@require_http_methods(["GET", "HEAD", "POST"])
def upload_ratings(request: ConsoleRequest, study: Study) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if not form.is_valid():
        context = {"study": study, "form": form, "example": study.items.order_by("position").first()}
        context["variables"] = list(study.instrument.variables.values())[:2]
        return render(request, "data/upload.html", context, status=400 if form.is_bound else 200)
    files = by_plain_name(filter(None, [form.cleaned_data.pop("file"), form.cleaned_data.pop("mapping")]))
    arguments = {"names": list(files), "options": form.cleaned_data}
    return redirect(start_job(preview_job, study=study, user=request.user, arguments=arguments, files=files))


@owner_view
@require_http_methods(["GET", "HEAD", "POST"])
def import_preview(request: ConsoleRequest, study: Study, pk: UUID) -> HttpResponseBase:
    """Shows what an upload holds, and imports it.

    One form holds the options, the mapping and both buttons, so either applies what is on the screen.
    """
    job = get_object_or_404(Job, pk=pk, study=study, kind=preview_job.name)
    if not job.is_finished:
        return redirect(job)
    found, upload = job.result["data"], Upload.of(job)
    if not found:
        return after_closing(request, study, upload)
    if "discard" in request.POST:
        return discard(request, study, upload)
    mapping = MappingForm(study, found["qualtrics"], found["options"]["mapping"]) if "qualtrics" in found else None
    if mapping and "download" in request.GET:
        response = HttpResponse(mapping.mapping.as_yaml(), content_type="application/yaml; charset=utf-8")
        return as_download(response, f"{study.slug}-mapping.yaml")
    form = PreviewForm(on_screen(request.POST, found["options"]) if request.POST else None, initial=found["options"])
    if form.is_valid():
        options = dict(form.cleaned_data)
        if mapping:
            options["mapping"] = mapping.read(request.POST).model_dump()
        arguments = {"names": upload.names, "source": upload.job, "options": options}
        if "confirm" in request.POST and "summary" in found:
            key = version_of(arguments)
            return redirect(start_job(import_job, study=study, user=request.user, arguments=arguments, key=key))
        return redirect(start_job(preview_job, study=study, user=request.user, arguments=arguments))
    if mapping and form.is_bound:
        mapping = MappingForm(study, found["qualtrics"], mapping.read(request.POST).model_dump())
    context = {"study": study, "name": upload.names[0], "found": found, "form": form, "mapping": mapping}
    return render(request, "data/preview.html", context, status=400 if form.is_bound else 200)


def on_screen(posted: QueryDict, previewed: dict[str, Any]) -> dict[str, Any]:
    """The options that a post stands for.

    A page sends its text fields and no unticked box. A script that sends no cohort keeps what it left out.
    """
    return posted.dict() if "cohort" in posted else previewed | posted.dict()


def discard(request: ConsoleRequest, study: Study, upload: Upload) -> HttpResponse:
    consequence = f"{upload.names[0]} is deleted from the server, with any changes that you made to its mapping."
    page = confirmation(request, "Discard this upload?", consequence, "Discard")
    if page:
        return page
    close_upload(upload)
    messages.info(request, "The upload was discarded, and nothing was imported.")
    return redirect("data", study.slug)


def after_closing(request: ConsoleRequest, study: Study, upload: Upload) -> HttpResponse:
    """Answers for a preview whose upload has been imported or discarded."""
    imported = study.jobs.filter(kind=import_job.name, arguments__source=upload.job, state=Job.State.FINISHED).first()
    if not imported:
        messages.info(request, "That upload has been deleted, so nothing was done. Upload the file again.")
        return redirect("data", study.slug)
    messages.info(request, "That upload was already imported, so nothing was done. To change how, undo the import.")
    return redirect(imported)


@owner_view
@require_http_methods(["GET", "HEAD", "POST"])
def undo(request: ConsoleRequest, study: Study, number: int) -> HttpResponse:
    """Says what undoing an import would delete, and on a POST undoes it."""
    record = get_object_or_404(study.imports, number=number)
    try:
        removal = plan_undo(record)
    except BystanderError as error:
        messages.error(request, str(error))
        return redirect("data", study.slug)
    if request.method == "POST":
        arguments = {"number": number}
        return redirect(start_job(undo_job, study=study, user=request.user, arguments=arguments, key=str(number)))
    return render(request, "data/undo.html", {"study": study, "record": record, "removal": removal})
