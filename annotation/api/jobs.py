"""The routes that follow a job and hand over its file."""

from typing import Any
from uuid import UUID

from django.http import HttpResponseBase
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.roles import require_job_access
from annotation.api.base import Route
from annotation.jobs.running import progress_of, queue_trouble
from annotation.models import Job
from annotation.views.jobs import file_of

ANY_FILE = {(200, "*/*"): OpenApiTypes.BINARY}


class JobSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    url = serializers.CharField(help_text="Ask here until it has finished or failed.")
    title = serializers.CharField()
    state = serializers.ChoiceField(Job.State.choices)
    done = serializers.IntegerField()
    total = serializers.IntegerField(allow_null=True)
    message = serializers.CharField(help_text="What it is doing, why it is waiting, why it failed, or what came of it.")
    details = serializers.DictField(help_text="What a preview found: `summary`, or `error`.")
    file_url = serializers.CharField(allow_null=True, help_text="What it made, for a day.")


def job_reply(request: Request, job: Job, status: int = 202) -> Response:
    progress = progress_of(job)
    ending = job.error or job.result.get("message") or job.result.get("notice", "")
    fields = {
        "id": job.id,
        "title": job.title,
        "state": job.state,
        "url": request.build_absolute_uri(reverse("api-job", args=[job.pk])),
        "done": progress.done,
        "total": progress.total,
        "message": ending if job.has_ended else queue_trouble() or progress.note,
        "details": job.result.get("data", {}),
        "file_url": job.file and request.build_absolute_uri(reverse("api-job-file", args=[job.pk])),
    }
    return Response(JobSerializer(fields).data, status)


class JobRoute(Route):
    tag, serializer_class = "jobs", JobSerializer

    def job(self, pk: UUID) -> Job:
        job = get_object_or_404(Job, pk=pk)
        require_job_access(self.user, job)
        return job


class OneJob(JobRoute):
    """Long work, which a worker does. It needs the role that starting it needed."""

    def get(self, request: Request, pk: UUID) -> Response:
        return job_reply(request, self.job(pk), 200)


class JobFile(JobRoute):
    """The file that a job made."""

    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: UUID) -> HttpResponseBase:
        return file_of(self.job(pk))
