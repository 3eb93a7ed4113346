"""The API's routes for a panel's raters."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import ListRoute, StudyRoute
from annotation.api.inputs import Input
from annotation.limits import NAME_CHARACTERS
from annotation.models import Role
from surveys.models import Panelist
from surveys.panel.invitations import MOST_PANELISTS, invite, link_of, renew_link, revoke
from surveys.panel.roster import STATES, RosterLine, roster, shortage_warning


class PanelistSerializer(serializers.Serializer[RosterLine]):
    id = serializers.IntegerField(source="panelist.pk")
    respondent = serializers.CharField(source="panelist.label", help_text="Their pseudonym.")
    name = serializers.SerializerMethodField(help_text="Null unless you own the study.")
    state = serializers.ChoiceField(STATES)
    answered = serializers.IntegerField()
    left = serializers.IntegerField()
    skipped = serializers.IntegerField()
    revised = serializers.IntegerField(help_text="Items whose answers they have changed.")
    last_answer_at = serializers.DateTimeField(allow_null=True)

    def get_name(self, line: RosterLine) -> str | None:
        return line.panelist.name if self.context["view"].role == Role.OWNER else None


class PersonalLinkSerializer(serializers.Serializer[Panelist]):
    id = serializers.IntegerField(source="pk")
    respondent = serializers.CharField(source="label", help_text="Their pseudonym.")
    name = serializers.CharField(allow_blank=True)
    link = serializers.SerializerMethodField(help_text="Whoever has it can answer as them, so no list gives it.")

    def get_link(self, panelist: Panelist) -> str:
        return link_of(panelist)


class InviteesSerializer(Input):
    names = serializers.ListField(
        child=serializers.CharField(max_length=NAME_CHARACTERS), min_length=1, max_length=MOST_PANELISTS
    )


class InvitedSerializer(serializers.Serializer[Any]):
    invited = PersonalLinkSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField(), help_text="That the panel is too small, if it is.")


class Panelists(ListRoute, StudyRoute):
    """A panel's raters, and how far each has got."""

    tag, serializer_class, queryset = "panel", PanelistSerializer, Panelist.objects.none()

    def get_queryset(self) -> Any:
        return roster(self.study)

    @extend_schema(request=InviteesSerializer, responses={201: InvitedSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Invite raters: all of those named, or none. Nothing is sent to them, so pass each link on yourself."""
        invited = invite(self.study, self.body(InviteesSerializer)["names"], actor=self.user.username)
        warnings = list(filter(None, [shortage_warning(self.study)]))
        return Response(InvitedSerializer({"invited": invited, "warnings": warnings}).data, 201)


class PersonalLink(StudyRoute):
    tag, serializer_class = "panel", PersonalLinkSerializer

    @extend_schema(request=None, responses={201: PersonalLinkSerializer})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Give a rater a new link in place of their old one. Someone who was revoked is back on the panel."""
        panelist = get_object_or_404(self.study.panelists, pk=pk)
        renew_link(panelist, actor=self.user.username)
        return self.reply(panelist, 201)

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Revoke a rater. Their answers still count, and the items that they have left pass to the others."""
        revoke(get_object_or_404(self.study.panelists, pk=pk), actor=self.user.username)
        return Response(status=204)


urlpatterns = [
    path("studies/<slug:slug>/panelists/", Panelists.as_view(), name="api-panelists"),
    path("studies/<slug:slug>/panelists/<int:pk>/link/", PersonalLink.as_view(), name="api-panelist-link"),
]
