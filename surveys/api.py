"""The API's routes for participants and their review, and with them those of panels and adjudication."""

from typing import Any

from django.db.models import QuerySet
from django.urls import include, path
from django.utils import timezone
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import StudyRoute, YesOrNoFilter
from annotation.api.export_warnings import PeopleListRoute
from annotation.api.inputs import Input
from annotation.errors import BystanderError, quote
from annotation.limits import ANSWER_CHARACTERS
from annotation.models import Respondent, Role
from annotation.respondents.queries import people
from surveys.checks.check_verdicts import verdicts
from surveys.fieldwork.progress import LABELS, progress_at
from surveys.models import Participant
from surveys.privacy.erasure import erase
from surveys.review.decisions import review_many, review_queue, undo, warnings_on
from surveys.review.evidence import count_responses

MOST_IN_ONE_REVIEW = 1_000


class ReasonSerializer(serializers.Serializer[Any]):
    rule = serializers.CharField()
    detail = serializers.CharField()


class VisitSerializer(serializers.ModelSerializer[Participant]):
    outcome = serializers.ChoiceField(["", *Participant.Outcome.values], help_text="Empty until they end.")
    seconds_taken = serializers.FloatField(allow_null=True)
    is_late = serializers.BooleanField()

    class Meta:
        model = Participant
        fields = ["language", "consented_at", "finished_at", "seconds_taken", "is_late", "outcome", "payment"]


class ParticipantSerializer(serializers.ModelSerializer[Respondent]):
    reasons = ReasonSerializer(many=True)
    response_count = serializers.IntegerField()
    progress = serializers.ChoiceField(list(LABELS), allow_null=True, help_text="Null if their ratings were imported.")
    visit = VisitSerializer(source="participant", allow_null=True, help_text="Null if their ratings were imported.")

    class Meta:
        model = Respondent
        fields = [
            *("id", "label", "kind", "cohort", "standing", "reasons"),
            *("is_flagged", "is_reviewed", "has_left", "response_count", "progress", "visit"),
        ]


class VerdictSerializer(serializers.Serializer[Any]):
    key = serializers.CharField(source="check.key")
    passed = serializers.BooleanField(allow_null=True)
    finding = serializers.CharField()


class EvidenceSerializer(ParticipantSerializer):
    demographics = serializers.SerializerMethodField()
    checks = serializers.SerializerMethodField()

    class Meta(ParticipantSerializer.Meta):
        fields = [*ParticipantSerializer.Meta.fields, "demographics", "checks"]

    def get_demographics(self, respondent: Respondent) -> dict[str, str | None]:
        return {} if respondent.has_left else respondent.demographics

    @extend_schema_field(VerdictSerializer(many=True))
    def get_checks(self, respondent: Respondent) -> Any:
        participant = None if respondent.has_left else getattr(respondent, "participant", None)
        return VerdictSerializer(verdicts(participant) if participant else [], many=True).data


class ParticipantFilter(filters.FilterSet):  # type: ignore[misc]
    label = filters.CharFilter()
    standing = filters.ChoiceFilter(choices=Respondent.Standing.choices)
    cohort = filters.CharFilter()
    is_flagged = YesOrNoFilter()
    is_reviewed = YesOrNoFilter()


class ParticipantRoute(StudyRoute):
    tag, queryset = "participants", Respondent.objects.none()

    def chosen(self) -> QuerySet[Respondent]:
        return people(self.study)

    def get_queryset(self) -> QuerySet[Respondent]:
        rows = self.chosen().select_related("participant").prefetch_related("participant__study")
        progress = progress_at(self.study, timezone.now(), participant="participant__")
        return rows.annotate(response_count=count_responses(), progress=progress).order_by("pk")


class Participants(PeopleListRoute, ParticipantRoute):
    """Everyone who consented or was imported, by pseudonym. Identifiers come only in an export, which is logged."""

    serializer_class, filterset_class = ParticipantSerializer, ParticipantFilter


class OneParticipant(ParticipantRoute):
    serializer_class = EvidenceSerializer

    def get(self, request: Request, slug: str, pk: int) -> Response:
        """With what each check found."""
        return self.reply(self.get_object())

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Erase a person and their answers for good, at their request. To leave them out, review them instead."""
        erase(self.get_object(), actor=self.user.username)
        return Response(status=204)


class ReviewQueue(Participants):
    """Those whom a check excluded or flagged, and on whom nobody has decided."""

    def chosen(self) -> QuerySet[Respondent]:
        return review_queue(self.study)


class ReviewSerializer(Input):
    respondents = serializers.ListField(
        child=serializers.CharField(), min_length=1, max_length=MOST_IN_ONE_REVIEW, help_text="Their labels."
    )
    decision = serializers.ChoiceField(["include", "exclude"])
    reason = serializers.CharField(max_length=ANSWER_CHARACTERS)


class BatchSerializer(serializers.Serializer[Any]):
    batch = serializers.CharField(help_text="What undoing it takes.")
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="Who had not finished, or gave no answer."
    )


class Reviews(StudyRoute):
    """Include or exclude people or models: all of those named, or none. It deletes nothing, and is logged.

    Someone who ended without an answer is not included, and is named in `warnings`.
    """

    tag, serializer_class, role_to_write = "participants", BatchSerializer, Role.REVIEWER

    @extend_schema(request=ReviewSerializer, responses={201: BatchSerializer})
    def post(self, request: Request, slug: str) -> Response:
        body = self.body(ReviewSerializer)
        respondents = list(self.study.respondents.filter(label__in=body["respondents"]).order_by("pk"))
        unknown = set(body["respondents"]) - {respondent.label for respondent in respondents}
        if unknown:
            raise BystanderError(f"This study has no respondent {quote(min(unknown))}.")
        include = body["decision"] == "include"
        batch = review_many(respondents, include=include, reason=body["reason"], actor=self.user.username)
        return self.reply({"batch": batch, "warnings": warnings_on(respondents, include=include)}, 201)


class OneReview(StudyRoute):
    """Undo a review. The log keeps both."""

    tag, serializer_class, role_to_write = "participants", BatchSerializer, Role.REVIEWER

    def delete(self, request: Request, slug: str, batch: str) -> Response:
        undo(self.study.respondents.all(), batch, actor=self.user.username)
        return Response(status=204)


urlpatterns = [
    path("studies/<slug:slug>/participants/", Participants.as_view(), name="api-participants"),
    path("studies/<slug:slug>/participants/<int:pk>/", OneParticipant.as_view(), name="api-participant"),
    path("studies/<slug:slug>/review-queue/", ReviewQueue.as_view(), name="api-review-queue"),
    path("studies/<slug:slug>/reviews/", Reviews.as_view(), name="api-reviews"),
    path("studies/<slug:slug>/reviews/<slug:batch>/", OneReview.as_view(), name="api-review"),
    path("", include("surveys.panel.api")),
    path("", include("surveys.adjudication.api")),
]
