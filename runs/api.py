"""The API's routes for model runs and their calls."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.advice import for_api
from annotation.api.base import Listing, Route, StudyRoute
from annotation.errors import BystanderError
from annotation.jobs.running import queue_trouble
from annotation.models import Role
from runs import actions
from runs.costs.estimates import estimate
from runs.display.progress import Progress, progress_of, progress_of_each
from runs.models import Attempt, Halt, Outcome, Run
from runs.setup.allowed_servers import check_allowed
from runs.setup.options import RunOptions
from runs.setup.starting import Plan
from runs.tasks import enqueue
from runs.workloads.options.api import ResumeSerializer, read_body


class RunSerializer(serializers.Serializer[Progress]):
    id = serializers.IntegerField(source="run.pk")
    label = serializers.CharField(source="run.respondent.label", help_text="Its name as a respondent, and in results.")  # type: ignore[assignment]
    model = serializers.CharField(source="run.model")
    settings = serializers.DictField(source="run.settings")
    design = serializers.DictField(source="run.asking")
    group = serializers.CharField(source="run.group")
    state = serializers.ChoiceField(["unfinished", "finished", *Halt.values])
    status = serializers.CharField(
        help_text="The state, but queued or running if unfinished, and failed if it finished with no answer."
    )
    standing = serializers.CharField(source="run.respondent.standing", help_text="A review can exclude it.")
    trouble = serializers.SerializerMethodField(help_text="Why it is not moving, or why it failed.")
    total = serializers.IntegerField(help_text="Samples.")
    owed = serializers.IntegerField()
    called_off = serializers.IntegerField(help_text="Samples that it owed when it was cancelled.")
    outcomes = serializers.SerializerMethodField(help_text="Samples by outcome.")
    seconds_left = serializers.FloatField(allow_null=True, help_text="Null while nothing is landing.")
    seconds_waited = serializers.FloatField(
        source="run.ledger.seconds_waited", allow_null=True, help_text="By the oldest call in flight."
    )
    spent = serializers.FloatField(source="run.ledger.spent", help_text="US dollars, for calls with a known price.")
    budget = serializers.FloatField(source="run.ledger.budget", allow_null=True)
    created_at = serializers.DateTimeField(source="run.created_at")

    def get_trouble(self, progress: Progress) -> str:
        if progress.is_unattended:
            return queue_trouble()
        return for_api(progress.fault or progress.run.stop_reason, RunOptions.model_fields)

    def get_outcomes(self, progress: Progress) -> dict[str, int]:
        return {outcome: progress.counts.get(outcome, 0) for outcome in Outcome.values}


class StartedRunSerializer(RunSerializer):
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="Such as of samples that were called off."
    )


class OptionsRoute(Route):
    """A route whose refusals name the keys of its `options_shape`."""

    options_shape: type[BaseModel] = RunOptions

    def handle_exception(self, error: Exception) -> Response:
        if type(error) is BystanderError:
            error = BystanderError(for_api(str(error), self.options_shape.model_fields))
        return super().handle_exception(error)


class RunRoute(OptionsRoute, StudyRoute):
    tag, queryset, serializer_class = "runs", Run.objects.none(), RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return self.study.runs.select_related("respondent", "ledger").order_by("pk")

    def plan(self) -> Plan:
        plan = read_body(self.request.data, RunOptions).plan()
        check_allowed(*plan.design.models_with(plan.model))
        return plan


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    label = filters.CharFilter("respondent__label")
    group = filters.CharFilter()


class Runs(Listing, RunRoute):
    """Each run, with how far it has come."""

    filterset_class = RunFilter

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return progress_of_each(super().paginate_queryset(queryset) or [])

    @extend_schema(request=RunOptions, responses={202: StartedRunSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Start a run, with the options of `bystander run`. It may cost money. The same options resume the same run."""
        warnings: list[str] = []
        [run] = actions.start_runs(self.study, [self.plan()], actor=self.user.username, warn=warnings.append)
        enqueue(run)
        warnings = [for_api(warning, RunOptions.model_fields) for warning in warnings]
        return Response({**RunSerializer(progress_of(run)).data, "warnings": warnings}, 202)


class EstimateSerializer(serializers.Serializer[Any]):
    summary = serializers.SerializerMethodField()
    prompt = serializers.CharField(help_text="For the first item.")
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True, help_text="US dollars. Null when no price is known.")

    def get_summary(self, estimate: Any) -> str:
        return for_api(estimate.summary, self.context.get("options", RunOptions.model_fields))


class Estimates(RunRoute):
    """What a run would ask and cost. No call is made, and nothing is stored."""

    @extend_schema(request=RunOptions, responses=EstimateSerializer)
    def post(self, request: Request, slug: str) -> Response:
        return Response(EstimateSerializer(estimate(self.study, self.plan())).data)


class OneRun(RunRoute):
    """Ask here until `state` is no longer `unfinished`."""

    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.reply(progress_of(self.get_object()))


class RunAction(RunRoute):
    act: Callable[..., object]

    @extend_schema(request=None)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.act(run := self.get_object(), actor=self.user.username)
        return self.reply(progress_of(run))


class Pause(RunAction):
    """Make no more calls until it is resumed."""

    act, role_to_write = staticmethod(actions.pause_run), Role.REVIEWER


class Cancel(RunAction):
    """What is answered stays, and the rest is no longer owed."""

    act = staticmethod(actions.cancel_run)


class Retry(RunAction):
    """Ask again for the samples that got no reply."""

    act = staticmethod(actions.retry_failures)

    @extend_schema(request=ResumeSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.act(run := self.get_object(), actor=self.user.username, **self.body(ResumeSerializer))
        return self.reply(progress_of(run))


class Resume(RunRoute):
    """Go on with a run that was paused or has stopped."""

    @extend_schema(request=ResumeSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        actions.resume_run(run := self.get_object(), actor=self.user.username, **self.body(ResumeSerializer))
        return self.reply(progress_of(run))


class CallSerializer(serializers.ModelSerializer[Attempt]):
    item = serializers.CharField(source="sample.item.key")
    sample = serializers.IntegerField(source="sample.number")
    part = serializers.CharField(source="sample.part")

    class Meta:
        model = Attempt
        fields = [
            *("id", "item", "sample", "part", "step", "model", "reported_model"),
            *("request", "reply", "outcome", "error"),
            *("input_tokens", "output_tokens", "reasoning_tokens", "cost", "seconds", "created_at"),
        ]


class CallFilter(filters.FilterSet):  # type: ignore[misc]
    item = filters.CharFilter("sample__item__key")
    outcome = filters.ChoiceFilter(choices=Outcome.choices)


class Calls(Listing, StudyRoute):
    """Exactly what was asked, and exactly what came back, oldest first."""

    tag, queryset, serializer_class, filterset_class = "runs", Attempt.objects.none(), CallSerializer, CallFilter

    def get_queryset(self) -> QuerySet[Attempt]:
        calls = Attempt.objects.filter(sample__run=get_object_or_404(self.study.runs.all(), pk=self.kwargs["pk"]))
        return calls.select_related("sample__item").defer("body", "sample__item__text").order_by("pk")


urlpatterns = [
    path("studies/<slug:slug>/runs/", Runs.as_view(), name="api-runs"),
    path("studies/<slug:slug>/runs/<int:pk>/", OneRun.as_view(), name="api-run"),
    path("studies/<slug:slug>/runs/<int:pk>/pause/", Pause.as_view(), name="api-run-pause"),
    path("studies/<slug:slug>/runs/<int:pk>/resume/", Resume.as_view(), name="api-run-resume"),
    path("studies/<slug:slug>/runs/<int:pk>/cancel/", Cancel.as_view(), name="api-run-cancel"),
    path("studies/<slug:slug>/runs/<int:pk>/retry/", Retry.as_view(), name="api-run-retry"),
    path("studies/<slug:slug>/runs/<int:pk>/calls/", Calls.as_view(), name="api-calls"),
    path("studies/<slug:slug>/estimates/", Estimates.as_view(), name="api-estimates"),
]
