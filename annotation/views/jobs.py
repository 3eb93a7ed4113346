"""The pages that follow a job, hand over its file and try it again."""

from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from annotation.accounts.roles import require_job_access
from annotation.console.pages import ConsoleRequest, console_view, needs_another_slug
from annotation.jobs.running import try_again
from annotation.limits import NAME_CHARACTERS
from annotation.models import Job
from annotation.questions.spelling import storable


def job_for(request: ConsoleRequest, pk: UUID) -> Job:
    job = get_object_or_404(Job.objects.select_related("study"), pk=pk)
    role = require_job_access(request.user, job)
    if role:
        request.role = role
    return job


@console_view
@require_safe
def job_page(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    job = job_for(request, pk)
    if job.result.get("link") and not (job.result["message"] or job.file):
        notice = job.result.get("notice")
        if notice:
            messages.success(request, notice)
            for warning in job.result["data"].get("warnings", []):
                messages.warning(request, warning)
        return redirect(job.result["link"])
    return render(request, "console/job.html", {"study": job.study, "job": job})


@console_view
@require_safe
def job_progress(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    """Shows how far a job has come. Once it has finished, whichever page was waiting for it loads again."""
    job = job_for(request, pk)
    if job.is_finished and "HX-Request" in request.headers:
        return HttpResponseClientRefresh()
    return render(request, "console/job_progress.html", {"job": job})


@console_view
@require_safe
def job_file(request: ConsoleRequest, pk: UUID) -> HttpResponseBase:
    return file_of(job_for(request, pk))


def file_of(job: Job) -> HttpResponseBase:
    if not (job.file and job.file.is_file()):
        raise Http404("This job has made no file.")
    return FileResponse(job.file.open("rb"), as_attachment=True)


@console_view
@require_POST
def job_again(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    job = job_for(request, pk)
    if "slug" in request.POST and needs_another_slug(job):
        job.arguments["slug"] = storable(request.POST.get("slug", "")).strip()[:NAME_CHARACTERS]
        Job.objects.filter(pk=job.pk, state=Job.State.FAILED).update(arguments=job.arguments)
    try_again(job)
    return redirect(job)
