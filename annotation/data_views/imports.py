from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from annotation.console import ConsoleRequest, as_download, owner_view
from annotation.data_jobs import import_job, preview_job
from annotation.data_views.forms import ImportForm, ImportOptionsForm
from annotation.data_views.mapping_form import MappingForm
from annotation.jobs import start_job
from annotation.models import Job, Study
from annotation.uploads import Upload, by_plain_name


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
    job = get_object_or_404(Job, pk=pk, study=study, kind=preview_job.name)
    if not job.is_finished:
        return redirect(job)
    found, upload = job.result["data"], Upload(job.arguments.get("source", str(pk)), job.arguments["names"])
    options = found["options"]
    arguments: dict[str, Any] = {"names": upload.names, "source": upload.job}
    mapping = MappingForm(study, found["qualtrics"], options["mapping"]) if "qualtrics" in found else None
    form = ImportOptionsForm(request.POST if request.method == "POST" else None, initial=options)
    if "discard" in request.POST:
        upload.discard()
        messages.info(request, "The upload was discarded, and nothing was imported.")
        return redirect("data", study.slug)
    if "confirm" in request.POST and "summary" in found:
        arguments["options"] = options
        return redirect(start_job(import_job, study=study, user=request.user, arguments=arguments, key=str(pk)))
    if mapping and "download" in request.GET:
        response = HttpResponse(mapping.mapping.as_yaml(), content_type="application/yaml; charset=utf-8")
        return as_download(response, f"{study.slug}-mapping.yaml")
    if form.is_valid():
        arguments["options"] = form.cleaned_data | (
            {"mapping": mapping.read(request.POST).model_dump()} if mapping else {}
        )
        return redirect(start_job(preview_job, study=study, user=request.user, arguments=arguments))
    context = {"study": study, "name": upload.names[0], "found": found, "form": form, "mapping": mapping}
    return render(request, "data/preview.html", context, status=400 if form.is_bound else 200)
