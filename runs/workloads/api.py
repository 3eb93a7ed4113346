"""The bases of the API's routes for any workload: its progress, its estimate and its controls.

These classes have comments, since a docstring would be inherited into the schema.
"""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import ListRoute, Route
from annotation.errors import BystanderError
from annotation.message_rewording import for_api
from runs.setup.options import RunOptions
from runs.workloads.options.api import ResumeSerializer
from runs.workloads.progress import WorkloadProgress


class ProgressSerializer(serializers.Serializer[Any]):
    options_shape: type[BaseModel]  # whose keys a message may name

    id = serializers.IntegerField(source="run.pk")
    trouble = serializers.SerializerMethodField(help_text="Why it is not moving, or why it failed.")
    seconds_waited = serializers.FloatField(
        source="run.ledger.seconds_waited", allow_null=True, help_text="By the oldest call in flight."
    )
    spent = serializers.FloatField(source="run.ledger.spent", help_text="US dollars, for calls with a known price.")
    budget = serializers.FloatField(source="run.ledger.budget", allow_null=True)
    created_at = serializers.DateTimeField(source="run.created_at")

    def get_trouble(self, progress: WorkloadProgress[Any]) -> str:
        return for_api(progress.trouble, self.options_shape.model_fields)


class EstimateSerializer(serializers.Serializer[Any]):
    summary = serializers.SerializerMethodField()
    prompt = serializers.CharField(help_text="For the first item.")
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True, help_text="US dollars. Null when no price is known.")

    def get_summary(self, estimate: Any) -> str:
        return for_api(estimate.summary, self.context.get("options", RunOptions.model_fields))


# A kind of workload subclasses this once, and mixes that class into each of the routes below.
class WorkloadRoute(Route):
    options_shape: type[BaseModel]  # whose keys a refusal may name
    progress_of: Callable[[Any], WorkloadProgress[Any]]
    progress_of_each: Callable[[Any], list[Any]]

    def workload_to_control(self) -> Any:
        return self.get_object()

    def reply_with_progress(self, workload: Any, status: int = 200) -> Response:
        return self.reply(self.progress_of(workload), status)

    def reply_with_estimate(self, estimate: Any) -> Response:
        return Response(EstimateSerializer(estimate, context={"options": self.options_shape.model_fields}).data)

    def handle_exception(self, error: Exception) -> Response:
        if type(error) is BystanderError:
            error = BystanderError(for_api(str(error), self.options_shape.model_fields))
        return super().handle_exception(error)


class ProgressListing(ListRoute, WorkloadRoute):
    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return self.progress_of_each(super().paginate_queryset(queryset) or [])


class ProgressRoute(WorkloadRoute):
    def get(self, request: Request, **kwargs: Any) -> Response:
        return self.reply_with_progress(self.get_object())


# Pauses or cancels, as its `act` does.
class HaltRoute(WorkloadRoute):
    act: Callable[..., object]

    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        workload = self.workload_to_control()
        self.act(workload, actor=self.user.username)
        return self.reply_with_progress(workload)


# Resumes with the request's new limits, as its `act` does.
class ResumeRoute(WorkloadRoute):
    act: Callable[..., object]

    @extend_schema(request=ResumeSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        workload = self.workload_to_control()
        self.act(workload, actor=self.user.username, **self.body(ResumeSerializer))
        return self.reply_with_progress(workload)
