"""Data out and data in. What takes long is a job, which `annotation.api.jobs` follows."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.roles import is_administrator, require_role
from annotation.api.base import ListRoute, Route, StudyRoute
from annotation.api.inputs import Input
from annotation.api.jobs import JobSerializer, job_reply
from annotation.editing.reading import on_disk
from annotation.errors import ignore_warning
from annotation.exports.data_package import LICENCES
from annotation.exports.jobs import archive_job, export_job, package_job
from annotation.exports.tables import TABLES
from annotation.files.file_warnings import reading_files
from annotation.files.other_tools.mapping import read_mapping
from annotation.files.ratings.ratings_file import COHORT_CHARACTERS
from annotation.files.tables.writing import CONTENT_TYPES, FORMATS
from annotation.imports.jobs import import_job, preview_job, restore_job, undo_job
from annotation.imports.undoing import imports_of, require_undoable
from annotation.imports.uploads import by_plain_name
from annotation.jobs.running import start_job
from annotation.limits import NAME_CHARACTERS
from annotation.models import ImportRecord, Role
from annotation.views.data.streaming import streamed_table

STARTED = {202: JobSerializer}


class TableSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    has_identifiers = serializers.BooleanField(help_text="Whether an owner can ask for them.")


class ExportSerializer(Input):
    table = serializers.ChoiceField(list(TABLES))
    format = serializers.ChoiceField(FORMATS, default="csv")
    identifiers = serializers.BooleanField(default=False, help_text="Needs the owner role, and is logged.")


class Exports(StudyRoute):
    tag, serializer_class, role_to_write = "exports", TableSerializer, Role.VIEWER

    @extend_schema(responses=TableSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The tables that can be exported."""
        tables = [
            {"name": name, "description": table.description, "has_identifiers": bool(table.rows_with_identifiers)}
            for name, table in TABLES.items()
        ]
        return Response(TableSerializer(tables, many=True).data)

    @extend_schema(request=ExportSerializer, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        """Write a table as a file, in any format."""
        body = self.body(ExportSerializer)
        role = Role.OWNER if body["identifiers"] else Role.VIEWER
        require_role(self.user, self.study, role)
        return job_reply(request, start_job(export_job, study=self.study, user=self.user, arguments=body, role=role))


class StreamedTable(StudyRoute):
    """A table, sent as it is read, with no job to wait for."""

    tag = "exports"

    @extend_schema(
        parameters=[
            OpenApiParameter("table", location="path", enum=list(TABLES)),
            OpenApiParameter("ending", location="path", enum=list(CONTENT_TYPES)),
        ],
        responses={(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in CONTENT_TYPES.values()},
    )
    def get(self, request: Request, slug: str, table: str, ending: str) -> HttpResponseBase:
        if table not in TABLES or ending not in CONTENT_TYPES:
            raise NotFound(f"The tables are {', '.join(TABLES)}, and each streams as {' or '.join(CONTENT_TYPES)}.")
        return streamed_table(self.study, table, ending, actor=self.user.username)


class PackageSerializer(Input):
    licence = serializers.ChoiceField(["", *LICENCES], default="")
    with_text = serializers.BooleanField(default=False, help_text="Keep typed answers, which may name people.")


class Package(StudyRoute):
    """Make the public package: de-identified data, the codebook, a data card and datapackage.json."""

    tag = "exports"

    @extend_schema(request=PackageSerializer, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        arguments = self.body(PackageSerializer)
        return job_reply(request, start_job(package_job, study=self.study, user=self.user, arguments=arguments))


class ArchiveRoute(StudyRoute):
    """Archive the whole study, identifiers included, to restore it elsewhere."""

    tag = "exports"

    @extend_schema(request=None, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        return job_reply(request, start_job(archive_job, study=self.study, user=self.user))


class ImportSerializer(Input):
    file = serializers.FileField(allow_empty_file=True, help_text="Long or wide ratings, or another tool's table.")
    mapping = serializers.FileField(
        allow_empty_file=True, required=False, help_text="For another tool's table. By default, the study's saved one."
    )
    preview = serializers.BooleanField(default=False, help_text="Store nothing. The job's `details` say what it holds.")
    cohort = serializers.CharField(max_length=COHORT_CHARACTERS, allow_blank=True, default="")
    model = serializers.CharField(
        max_length=NAME_CHARACTERS, allow_blank=True, default="", help_text="Names a raw run of the NormReact release."
    )
    pseudonyms = serializers.BooleanField(default=False, help_text="Replace people's names with pseudonyms.")
    allow_alike = serializers.BooleanField(default=False, help_text="Raters with others' answers are no repeat.")
    encoding = serializers.CharField(
        max_length=NAME_CHARACTERS, allow_blank=True, default="", help_text="Of a text file that is not Unicode."
    )


class ImportRecordSerializer(serializers.ModelSerializer[ImportRecord]):
    can_be_undone = serializers.BooleanField()

    class Meta:
        model = ImportRecord
        fields = [
            "number", "file_name", "cohort", "added", "actor", "created_at", "undone_by", "undone_at", "can_be_undone",
        ]  # fmt: skip


class ImportRoute(StudyRoute):
    tag, queryset, serializer_class = "imports", ImportRecord.objects.none(), ImportRecordSerializer
    lookup_field = "number"

    def get_queryset(self) -> QuerySet[ImportRecord]:
        return imports_of(self.study)


class Imports(ListRoute, ImportRoute):
    """The study's imports, newest first."""

    parser_classes = [MultiPartParser]

    @extend_schema(request=ImportSerializer, responses=STARTED)
    def post(self, request: Request, slug: str) -> Response:
        """Add ratings that were collected elsewhere: all of the file or none of it, and nothing twice."""
        options = self.body(ImportSerializer)
        is_preview, mapping = options.pop("preview"), options.pop("mapping", None)
        with reading_files(encoding=options["encoding"], warn=ignore_warning):  # the job reads it again, and warns
            if mapping:
                with on_disk(mapping) as path:
                    read_mapping(path)
        files = by_plain_name(filter(None, [options.pop("file"), mapping]))
        arguments: dict[str, Any] = {"names": list(files), "options": options, "source": ""}
        kind = import_job
        if is_preview:
            kind = preview_job
            arguments["keeps_upload"] = False
        return job_reply(request, start_job(kind, study=self.study, user=self.user, arguments=arguments, files=files))


class OneImport(ImportRoute):
    def get(self, request: Request, slug: str, number: int) -> Response:
        """One import, which names no rater."""
        return self.reply(self.get_object())

    @extend_schema(responses=STARTED)
    def delete(self, request: Request, slug: str, number: int) -> Response:
        """Undo it: delete the responses that it added, and the respondents who then have none. The record stays."""
        require_undoable(self.get_object())
        job = start_job(undo_job, study=self.study, user=self.user, arguments={"number": number}, key=str(number))
        return job_reply(request, job)


class RestoreSerializer(Input):
    file = serializers.FileField(allow_empty_file=True)
    slug = serializers.SlugField(required=False, help_text="Needed if the archive's own is taken.")


class Restore(Route):
    """Restore a study from its archive. Only an administrator may, since an archive can name any model server."""

    tag, parser_classes = "imports", [MultiPartParser]

    @extend_schema(request=RestoreSerializer, responses=STARTED)
    def post(self, request: Request) -> Response:
        if not is_administrator(self.user):
            raise PermissionDenied("Only an administrator can restore an archive.")
        body = self.body(RestoreSerializer)
        files = by_plain_name([body["file"]])
        arguments = {"names": list(files), "slug": body.get("slug", "")}
        return job_reply(request, start_job(restore_job, user=self.user, arguments=arguments, files=files))
