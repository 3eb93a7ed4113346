"""A table that is sent as it is read, by the console and the API alike."""

from django.http import HttpResponseBase, StreamingHttpResponse

from annotation.console.pages import as_download
from annotation.errors import Warn, ignore_warning
from annotation.exports.tables import export_rows
from annotation.files.tables.writing import CONTENT_TYPES, in_chunks, text_lines
from annotation.models import Study

WARNING_HEADER = "Bystander-Warning"


def streamed_table(
    study: Study, table: str, format: str, *, actor: str, warn: Warn = ignore_warning
) -> HttpResponseBase:
    warnings: list[str] = []
    lines = text_lines(export_rows(study, table, actor=actor, warn=warnings.append), format)
    response = StreamingHttpResponse(in_chunks(lines), content_type=CONTENT_TYPES[format])
    if warnings:
        text = " ".join(warnings)
        warn(text)
        response[WARNING_HEADER] = text
    return as_download(response, f"{study.slug}-{table}.{format}")
