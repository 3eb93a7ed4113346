"""The routes that list, make, change and open studies, and give their log."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.db.models import QuerySet
from django.utils.http import quote_etag
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.roles import may_create_studies, memberships_of, require_creator, studies_of
from annotation.api.base import ListRoute, Route, StudyRoute, search_filter
from annotation.api.errors import FaultSerializer
from annotation.api.inputs import Input, JsonParser
from annotation.console.pages import STUDY_SEARCH
from annotation.editing import reading, saving
from annotation.editing.text import study_text
from annotation.errors import BystanderError, Fault
from annotation.files.study_file.reading import StudyFile
from annotation.files.tables.formats import text_of
from annotation.items.images.sources import FirstOf
from annotation.items.images.storing import StudyImages
from annotation.items.images.zips import read_zip
from annotation.links import rater_link
from annotation.models import AuditEntry, Role, Study
from annotation.models.access import digest_of
from annotation.questions.placeholders import unpiped
from annotation.questions.question import Question
from annotation.questions.variables import NumberVariable, Variable
from annotation.respondents.queries import count_by_standing
from annotation.studies.lifecycle import STATE_BY_VERB, set_state


class StudySummarySerializer(serializers.ModelSerializer[Study]):
    title = serializers.CharField()

    class Meta:
        model = Study
        fields = ["slug", "title", "state", "is_simulation", "created_at"]


class OptionSerializer(serializers.Serializer[Any]):
    value = serializers.CharField()
    caption = serializers.CharField()
    is_off_scale = serializers.BooleanField(help_text="No point of the scale, such as “Don’t know”.")


class NumberRangeSerializer(serializers.Serializer[Any]):
    min = serializers.FloatField()
    max = serializers.FloatField()
    step = serializers.FloatField()


class VariableSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    question = serializers.CharField(help_text="Its wording, with `[actor]` where an item's column goes.")
    is_ordered = serializers.BooleanField()
    options = OptionSerializer(many=True, help_text="Empty for typed text, a number, and an item's own options.")
    type = serializers.CharField(help_text="That of its question, as in the study file.")
    range = NumberRangeSerializer(required=False, help_text="Of a number.")
    options_from = serializers.CharField(required=False, help_text="The column in which each item lists its own.")
    show_if = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        required=False,
        help_text="It is asked only if each of these questions is answered with any of its values.",
    )


class StudySerializer(StudySummarySerializer):
    credit = serializers.CharField(source="spec.credit")
    item_count = serializers.IntegerField(source="items.count")
    rater_links = serializers.SerializerMethodField(help_text="One for each cohort. A panel has none.")
    participants = serializers.SerializerMethodField(help_text="How many have each standing.")
    variables = serializers.SerializerMethodField(help_text="The keys of a response's answers.")

    class Meta(StudySummarySerializer.Meta):
        fields = [
            *StudySummarySerializer.Meta.fields,
            "credit",
            "item_count",
            "rater_links",
            "participants",
            "variables",
        ]

    def get_rater_links(self, study: Study) -> list[str]:
        if study.spec.is_panel:
            return []
        return [rater_link(study, cohort) for cohort in study.spec.cohorts or [""]]

    def get_participants(self, study: Study) -> dict[str, int]:
        return count_by_standing(study)

    @extend_schema_field(VariableSerializer(many=True))
    def get_variables(self, study: Study) -> list[dict[str, Any]]:
        variables = []
        for question in study.instrument.questions:
            variables += [describe_variable(question, variable) for variable in question.variables]
        return variables


def describe_variable(question: Question, variable: Variable) -> dict[str, Any]:
    options = [
        {"value": option.value, "caption": unpiped(option.caption), "is_off_scale": option.value in variable.off_scale}
        for option in variable.options
    ]
    described: dict[str, Any] = {
        "key": variable.key,
        "question": unpiped(question.text),
        "is_ordered": variable.ordered,
        "options": options,
        "type": question.type,
    }
    if isinstance(variable, NumberVariable):
        described["range"] = {"min": variable.minimum, "max": variable.maximum, "step": variable.step}
    if question.options_from:
        described["options_from"] = question.options_from
    if question.show_if:
        described["show_if"] = {one.key: [option.value for option in one.options] for one in question.show_if}
    return described


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "array", "items": {}}]})
class ItemCellField(serializers.Field[Any, Any, Any, Any]):
    """Text, or a list as a JSONL file may hold it: a chat's turns, or an item's own options."""

    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, list):
            return text_of(data)
        if not isinstance(data, str):
            raise serializers.ValidationError("This must be text or a list.")
        return str(serializers.CharField(allow_blank=True, trim_whitespace=False).run_validation(data))


class StudyTextSerializer(Input):
    text = serializers.CharField(help_text="The study file: YAML.")


class StudyWithItemsSerializer(StudyTextSerializer):
    items = serializers.ListField(
        child=serializers.DictField(child=ItemCellField()),
        required=False,
        help_text="Each has `id`, `text` and any other columns. A chat or own options can be a list.",
    )


class SavedStudySerializer(StudySerializer):
    warnings = FaultSerializer(many=True, help_text="What in the files may not have been read as you meant it.")

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "warnings"]


class StudyWithFileSerializer(StudyTextSerializer):
    encoding = serializers.CharField(required=False, help_text="Of the items, if they are not Unicode: cp1251, say.")
    items = serializers.FileField(
        allow_empty_file=True, required=False, help_text="XLSX, CSV, TSV or JSONL, gzipped or not."
    )
    images = serializers.FileField(
        allow_empty_file=True, required=False, help_text="A zip of the images that the items name and the study lacks."
    )


STUDY_BODIES = {"application/json": StudyWithItemsSerializer, "multipart/form-data": StudyWithFileSerializer}


def saved_reply(study: Study, warnings: list[Fault], status: int = 200) -> Response:
    vars(study)["warnings"] = warnings
    return Response(SavedStudySerializer(study).data, status, headers={"ETag": etag_of(study)})


def etag_of(study: Study) -> str:
    """Names this version of a study. Its id is in it, since other items make a new draft with another id."""
    return quote_etag(digest_of(f"{study.pk} {study_text(study)}"))


def read_study_in_body(route: Route, stored: Study | None = None) -> tuple[StudyFile, str]:
    is_form = route.request.content_type.startswith("multipart/")
    body = route.body(StudyWithFileSerializer if is_form else StudyWithItemsSerializer)
    text, items = reading.tidy_text(body["text"]), body.get("items")
    upload = body.get("images")
    zipped = read_zip(upload, reading.shown_name(upload.name)) if upload is not None else None
    images = FirstOf(zipped, StudyImages(stored) if stored else None)
    if items is not None and is_form:
        with reading.on_disk(items, body.get("encoding", "")) as path:
            return reading.read_typed_study(text, path, reading.shown_name(items.name), images), text
    with TemporaryDirectory() as folder:
        path = Path(folder) / "items.csv"
        if items is not None:
            reading.write_rows(path, items)
        elif stored:
            reading.write_items(path, reading.stored_items(stored))
        return reading.read_typed_study(text, path if path.exists() else None, images=images), text


class StudyFilter(filters.FilterSet):  # type: ignore[misc]
    state = filters.ChoiceFilter(choices=Study.State.choices)
    search = search_filter(*STUDY_SEARCH)


class Studies(ListRoute):
    """The studies in which you have a role."""

    tag, queryset, filterset_class = "studies", Study.objects.none(), StudyFilter
    serializer_class = StudySummarySerializer
    parser_classes = [JsonParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Study]:
        return studies_of(self.user).order_by("pk")

    @extend_schema(request=STUDY_BODIES, responses={201: SavedStudySerializer})
    def post(self, request: Request) -> Response:
        """Make a study, as a draft that you own. Only an administrator or the owner of another study may."""
        require_creator(self.user)
        warnings: list[Fault] = []
        with reading.gathering_warnings(warnings):
            file, text = read_study_in_body(self)
            saving.warn_of_shared_code(file, text)
        return saved_reply(saving.add_study(file, text, user=self.user), warnings, 201)


class OneStudy(StudyRoute):
    """A study with its variables and its counts."""

    tag, serializer_class = "studies", StudySerializer

    def get(self, request: Request, slug: str) -> Response:
        return self.reply(self.study)


class ChangeQuery(Input):
    may_move = serializers.BooleanField(
        default=False, help_text="Go ahead even if new checks change anyone's standing."
    )


IF_MATCH = OpenApiParameter(
    "If-Match",
    location=OpenApiParameter.HEADER,
    description="The `ETag` that came with the file. If someone has changed the study since, the reply is 409.",
)


class StudyFileRoute(StudyRoute):
    tag, serializer_class, role_to_read = "studies", StudyTextSerializer, Role.OWNER
    parser_classes = [JsonParser, MultiPartParser]

    def get(self, request: Request, slug: str) -> Response:
        """The study file, which holds the completion codes. The `ETag` header names this version of it."""
        return Response({"text": study_text(self.study)}, headers={"ETag": etag_of(self.study)})

    @extend_schema(parameters=[ChangeQuery, IF_MATCH], request=STUDY_BODIES, responses=SavedStudySerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Change the study. Without `items`, it keeps its own. Once it has respondents, its meaning cannot change."""
        expected = request.headers.get("If-Match", "*")
        if expected != "*" and etag_of(self.study).strip('"') not in expected:  # a proxy may have marked it as weak
            raise BystanderError("The study has changed since you read its file, so nothing was saved. Read it again.")
        warnings: list[Fault] = []
        with reading.gathering_warnings(warnings):
            file, text = read_study_in_body(self, self.study)
        study = saving.change_study(self.study, file, text, user=self.user, **self.query(ChangeQuery))
        return saved_reply(study, warnings)


class NewStateSerializer(Input):
    state = serializers.ChoiceField([state.value for state in STATE_BY_VERB.values()])


class StudyState(StudyRoute):
    tag, serializer_class = "studies", StudySerializer

    @extend_schema(request=NewStateSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Open, pause or close the study."""
        set_state(self.study, Study.State(self.body(NewStateSerializer)["state"]), actor=self.user.username)
        return self.reply(self.study)


class LogEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    respondent = serializers.CharField(source="respondent.label", allow_null=True)

    class Meta:
        model = AuditEntry
        fields = ["created_at", "actor", "action", "respondent", "detail"]


class LogFilter(filters.FilterSet):  # type: ignore[misc]
    actor = filters.CharFilter()
    action = filters.CharFilter()
    respondent = filters.CharFilter("respondent__label")


class Log(ListRoute, StudyRoute):
    """Who did what to the study, oldest first."""

    tag, queryset, filterset_class = "studies", AuditEntry.objects.none(), LogFilter
    serializer_class = LogEntrySerializer

    def get_queryset(self) -> QuerySet[AuditEntry]:
        return self.study.audit_entries.select_related("respondent").order_by("created_at", "pk")


class CallerSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    can_create_studies = serializers.BooleanField()
    roles = serializers.DictField(child=serializers.ChoiceField(Role.values), help_text="By the study's slug.")


class Caller(Route):
    """Whose token this is."""

    tag, serializer_class = "account", CallerSerializer

    def get(self, request: Request) -> Response:
        user = self.user
        if user.is_staff:
            roles = dict.fromkeys(studies_of(user).values_list("slug", flat=True), Role.OWNER.value)
        else:
            roles = dict(memberships_of(user).values_list("study__slug", "role"))
        return self.reply({"username": user.username, "can_create_studies": may_create_studies(user), "roles": roles})
