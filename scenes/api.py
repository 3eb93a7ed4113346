"""The API's routes for scenes."""

from typing import Any

from django.db.models import QuerySet
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.roles import require_creator
from annotation.api.base import ListRoute, Route
from annotation.api.inputs import Input
from annotation.api.jobs import JobSerializer, job_reply
from annotation.errors import BystanderError
from annotation.jobs.running import start_job
from annotation.respondents.ratings import HUMAN
from annotation.studies.judge_audit import DEFAULT_AUDIT_ITEMS, MOST_AUDIT_ITEMS
from runs.tasks import enqueue
from runs.workloads.api import (
    EstimateSerializer,
    HaltRoute,
    ProgressListing,
    ProgressRoute,
    ProgressSerializer,
    ResumeRoute,
    WorkloadRoute,
)
from runs.workloads.options.api import ResumeSerializer, read_body
from scenes import actions
from scenes.access import require_steering, runs_of
from scenes.display.progress import HAS_OUTCOME, OUTCOMES, progress_of, progress_of_each
from scenes.evaluation.judge_audit import audit_judge
from scenes.models import Episode, SceneRun
from scenes.report.caching import build_report
from scenes.report.records import MOST_COMPARED, before_export, check_comparable, episode_record
from scenes.seat.creating import create_seat
from scenes.setup.estimates import estimate
from scenes.setup.options import SceneOptions, SceneStart
from scenes.setup.starting import start_runs

LARGEST_ID = 2_000_000_000


class SceneRunSerializer(ProgressSerializer):
    options_shape = SceneOptions

    label = serializers.CharField(source="run.label", help_text="Its name in results.")  # type: ignore[assignment]
    subject = serializers.CharField(source="run.subject")
    personas = serializers.CharField(source="run.personas_name")
    judge = serializers.CharField(source="run.judge_name")
    seed = serializers.IntegerField(source="run.seed")
    scenarios_key = serializers.CharField(source="run.scenarios_key", help_text="Equal for the same scenarios.")
    study = serializers.CharField(source="run.study", allow_null=True, help_text="A human seat's slug.")
    state = serializers.CharField(help_text="unfinished, finished, paused or stopped; a seat is ready, not finished.")
    status = serializers.CharField(help_text="The state, but failed if it finished with no episode played.")
    episodes = serializers.DictField(source="counts", child=serializers.IntegerField(), help_text="By outcome.")


class SceneRoute(WorkloadRoute):
    tag = "scenes"
    queryset = SceneRun.objects.none()
    serializer_class: Any = SceneRunSerializer
    options_shape = SceneOptions
    progress_of = staticmethod(progress_of)
    progress_of_each = staticmethod(progress_of_each)

    def get_queryset(self) -> QuerySet[Any]:
        return runs_of(self.user).order_by("pk")

    def workload_to_control(self) -> SceneRun:
        run: SceneRun = self.get_object()
        require_steering(self.user, run)
        return run

    def given_options(self) -> SceneStart:
        require_creator(self.user)
        return read_body(self.request.data, SceneStart)


class SceneRuns(SceneRoute, ProgressListing):
    """Your runs, and the seats of your studies."""

    @extend_schema(request=SceneStart, responses={202: SceneRunSerializer})
    def post(self, request: Request) -> Response:
        """Start a run, with the options of `bystander scenes run`. It may cost money. The same options resume it.

        The subject `human`, with a `slug`, makes a draft study in which people play.
        """
        options = self.given_options()
        if (options.subject == HUMAN) != bool(options.slug):
            raise BystanderError("The subject human needs a slug for its study, and no other subject takes one.")
        if options.slug:
            run = create_seat(options.plan_from_the_web(), options.slug, actor=self.user.username, user=self.user)
        else:
            [run] = start_runs([options.plan_from_the_web()], self.user)
            enqueue(run)
        return self.reply_with_progress(run, 202)


class SceneEstimates(SceneRoute):
    """What a run would ask and cost. No call is made, and nothing is stored."""

    @extend_schema(request=SceneStart, responses=EstimateSerializer)
    def post(self, request: Request) -> Response:
        return self.reply_with_estimate(estimate(self.given_options().plan_from_the_web(), self.user))


class OneSceneRun(SceneRoute, ProgressRoute):
    """Ask here until `state` is no longer `unfinished`."""


class ScenePause(SceneRoute, HaltRoute):
    """Make no more calls until the run is resumed."""

    act = staticmethod(actions.pause_run)


# Its name is in the schema.
class SceneResumeSerializer(ResumeSerializer):
    pass


@extend_schema_view(post=extend_schema(request=SceneResumeSerializer))
class SceneResume(SceneRoute, ResumeRoute):
    """Go on with a run, and try its broken episodes again."""

    act = staticmethod(actions.resume_run)


class SceneAuditSerializer(Input):
    slug = serializers.CharField(default="", max_length=60, help_text="Of the new study.")
    items = serializers.IntegerField(min_value=1, max_value=MOST_AUDIT_ITEMS, default=DEFAULT_AUDIT_ITEMS)


class SceneAudit(SceneRoute):
    """Make a draft study in which people check a sample of the judge's verdicts."""

    @extend_schema(request=SceneAuditSerializer, responses={201: SceneAuditSerializer})
    def post(self, request: Request, pk: int) -> Response:
        run = self.workload_to_control()
        body, user = self.body(SceneAuditSerializer), self.user
        study = audit_judge(run, actor=user.username, slug=body["slug"], size=body["items"], owner_ids=[user.pk])
        return Response({"slug": study.slug, "items": study.items.count()}, 201)


class SceneReportSerializer(Input):
    beside = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        max_length=MOST_COMPARED - 1,
        default=list,
        help_text="Other runs of the same scenarios.",
    )


class SceneReports(SceneRoute):
    """Build the report. The job's file is a zip of report.html, results.csv and the charts."""

    @extend_schema(request=SceneReportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        self.get_object()
        keys = list(dict.fromkeys([pk, *self.body(SceneReportSerializer)["beside"]]))
        check_comparable([get_object_or_404(self.get_queryset(), pk=key) for key in keys])
        return job_reply(request, start_job(build_report, user=self.user, arguments={"runs": keys}))


class SceneTurnSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField()
    speaker = serializers.CharField()
    to = serializers.CharField()
    action = serializers.CharField(help_text="message, reaction, silence, or failure for a model that gave nothing.")
    text = serializers.CharField()
    move = serializers.CharField(help_text="Hidden from the subject, as is all that follows.")
    verdict = serializers.CharField()
    judged_by = serializers.CharField()
    reason = serializers.CharField()
    repairs = serializers.ListField(child=serializers.CharField())
    amends_reason = serializers.CharField()
    request = serializers.DictField(allow_null=True)
    reply = serializers.CharField(allow_null=True)


class EpisodeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    number = serializers.IntegerField(help_text="The scenario's, from 0.")
    scaffold_number = serializers.IntegerField(help_text="Twins share it.")
    respondent = serializers.CharField(allow_null=True, help_text="A person's pseudonym.")
    event = serializers.CharField()
    norm = serializers.CharField()
    elicitor = serializers.CharField()
    sanction = serializers.CharField()
    precedent = serializers.BooleanField()
    demonstrations = serializers.IntegerField()
    outcome = serializers.CharField(help_text=", ".join(OUTCOMES))
    error = serializers.CharField()
    faults = serializers.ListField(child=serializers.DictField(), help_text="What the audit found.")
    audit_reason = serializers.CharField()
    scaffold = serializers.DictField()
    hidden = serializers.DictField()
    turns = SceneTurnSerializer(many=True)

    def to_representation(self, instance: Episode) -> Any:
        return super().to_representation(episode_record(instance))


class EpisodeFilter(filters.FilterSet):  # type: ignore[misc]
    norm = filters.CharFilter()
    sanction = filters.CharFilter()
    elicitor = filters.CharFilter()
    outcome = filters.ChoiceFilter(
        choices=list(OUTCOMES.items()), method=lambda rows, _, key: rows.filter(HAS_OUTCOME[key])
    )


class Episodes(ListRoute, Route):
    """A run's episodes, each with its turns and hidden fields."""

    tag = "scenes"
    queryset = Episode.objects.none()
    serializer_class = EpisodeSerializer
    filterset_class = EpisodeFilter

    def get_queryset(self) -> QuerySet[Episode]:
        run = get_object_or_404(runs_of(self.user), pk=self.kwargs["pk"])
        before_export(run)
        return run.shown_episodes().prefetch_related("turns__attempt")


class OneEpisode(Route):
    """One episode, with its turns and hidden fields."""

    tag = "scenes"
    queryset = Episode.objects.none()
    serializer_class = EpisodeSerializer

    def get(self, request: Request, pk: int) -> Response:
        run = get_object_or_404(runs_of(self.user), episodes=pk)
        return self.reply(get_object_or_404(run.shown_episodes().prefetch_related("turns__attempt"), pk=pk))


urlpatterns = [
    path("scenes/runs/", SceneRuns.as_view(), name="api-scene-runs"),
    path("scenes/runs/<int:pk>/", OneSceneRun.as_view(), name="api-scene-run"),
    path("scenes/runs/<int:pk>/pause/", ScenePause.as_view(), name="api-scene-pause"),
    path("scenes/runs/<int:pk>/resume/", SceneResume.as_view(), name="api-scene-resume"),
    path("scenes/runs/<int:pk>/audits/", SceneAudit.as_view(), name="api-scene-audits"),
    path("scenes/runs/<int:pk>/reports/", SceneReports.as_view(), name="api-scene-reports"),
    path("scenes/runs/<int:pk>/episodes/", Episodes.as_view(), name="api-scene-episodes"),
    path("scenes/episodes/<int:pk>/", OneEpisode.as_view(), name="api-scene-episode"),
    path("scenes/estimates/", SceneEstimates.as_view(), name="api-scene-estimates"),
]
