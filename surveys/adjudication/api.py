"""The API's routes for adjudication."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import StudyRoute
from annotation.api.export_warnings import PeopleListRoute
from annotation.api.inputs import Input
from annotation.limits import ANSWER_CHARACTERS, NAME_CHARACTERS
from annotation.models import Adjudication, Item, Respondent, Role
from annotation.respondents.references import rulings_in_force
from surveys.adjudication.disputes import Dispute, adjudication_queue
from surveys.adjudication.rater_agreement import RaterAgreement, agreement_of_raters
from surveys.adjudication.rulings import find_item, set_reference, undo_ruling


class DisputeSerializer(serializers.Serializer[Dispute]):
    item = serializers.CharField(source="item_key")
    raters = serializers.IntegerField()
    questions = serializers.ListField(child=serializers.CharField(), help_text="Those on which raters differ.")
    waiting = serializers.ListField(child=serializers.CharField(), help_text="Those of them that have no reference.")


class AdjudicationQueue(PeopleListRoute):
    """The items on which included raters differ, and that still need a ruling."""

    tag, serializer_class, queryset = "adjudication", DisputeSerializer, Item.objects.none()

    def get_queryset(self) -> Any:
        return adjudication_queue(self.study)


class RulingSerializer(serializers.ModelSerializer[Adjudication]):
    item = serializers.CharField(source="item.key")
    answers = serializers.DictField(child=serializers.CharField(), help_text="By variable key.")
    is_in_force = serializers.BooleanField(help_text="False once it is undone, or while a later ruling stands.")

    class Meta:
        model = Adjudication
        fields = [
            *("id", "item", "question", "answers", "reason", "is_in_force"),
            *("actor", "created_at", "undone_by", "undone_at"),
        ]


class NewRulingSerializer(Input):
    item = serializers.CharField(max_length=NAME_CHARACTERS, help_text="Its id in the items file.")
    answers = serializers.DictField(
        child=serializers.CharField(max_length=ANSWER_CHARACTERS),
        help_text="The values of one question's variables, by key, as in a ratings file.",
    )
    reason = serializers.CharField(max_length=ANSWER_CHARACTERS)


class RulingRoute(StudyRoute):
    tag, serializer_class, role_to_write = "adjudication", RulingSerializer, Role.REVIEWER
    queryset = Adjudication.objects.none()

    def get_queryset(self) -> QuerySet[Adjudication]:
        is_in_force = Exists(rulings_in_force(self.study).filter(pk=OuterRef("pk")))
        return self.study.adjudications.select_related("item").annotate(is_in_force=is_in_force).order_by("pk")


class Rulings(PeopleListRoute, RulingRoute):
    """Every ruling, with those that were replaced or undone."""

    @extend_schema(request=NewRulingSerializer, responses={201: RulingSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Set the reference for one question about one item. It changes no rater's answers, and is logged."""
        body = self.body(NewRulingSerializer)
        item = find_item(self.study, body["item"])
        ruling = set_reference(item, body["answers"], reason=body["reason"], actor=self.user.username)
        return self.reply(self.get_queryset().get(pk=ruling.pk), 201)


class OneRuling(RulingRoute):
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Undo a ruling that is in force. It stays in the list, and the one before it is the reference again."""
        undo_ruling(self.get_object(), actor=self.user.username)
        return Response(status=204)


class RaterAgreementSerializer(serializers.Serializer[RaterAgreement]):
    respondent = serializers.CharField(source="label")
    shared_items = serializers.IntegerField(help_text="Those that someone else rated too.")
    agreement = serializers.FloatField(
        source="same.value", allow_null=True, help_text="The share of others' answers that equal theirs."
    )
    number_gap = serializers.FloatField(
        source="gap.value", allow_null=True, help_text="The mean gap to others' numbers, as a share of the range."
    )


class RatersAgreement(PeopleListRoute):
    """Each included rater's agreement with the rest. Rulings play no part in it, and it excludes nobody."""

    tag, serializer_class, queryset = "adjudication", RaterAgreementSerializer, Respondent.objects.none()

    def get_queryset(self) -> Any:
        return agreement_of_raters(self.study)


urlpatterns = [
    path("studies/<slug:slug>/adjudication-queue/", AdjudicationQueue.as_view(), name="api-adjudication-queue"),
    path("studies/<slug:slug>/rulings/", Rulings.as_view(), name="api-rulings"),
    path("studies/<slug:slug>/rulings/<int:pk>/", OneRuling.as_view(), name="api-ruling"),
    path("studies/<slug:slug>/rater-agreement/", RatersAgreement.as_view(), name="api-rater-agreement"),
]
