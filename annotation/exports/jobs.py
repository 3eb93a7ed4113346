"""The jobs that take data out: a table, a public package or an archive."""

from pathlib import Path

from django.urls import reverse

from annotation.archives import archive_study
from annotation.exports.data_package import write_package
from annotation.exports.tables import write_export
from annotation.files.tables.safe_csv import Rows
from annotation.jobs.running import Result, Work, job_kind
from annotation.models import Role


@job_kind("Exporting", role=Role.VIEWER)
def export_job(work: Work, *, table: str, format: str, identifiers: bool = False) -> Result:
    def watch(rows: Rows) -> Rows:
        for number, row in enumerate(rows):
            if number % 1_000 == 0:
                work.report(number, None, "Writing rows")
            yield row

    name, message = f"{work.study.slug}-{table}", "The file is ready."
    if identifiers:
        name += "-identified"
        message += " It holds identifiers, so keep it private."
    path, lines = work.folder / f"{name}.{format}", [message]
    write_export(work.study, table, path, actor=work.actor, identifiers=identifiers, watch=watch, warn=lines.append)
    return result_with_file(work, path, lines)


@job_kind("Making the public package")
def package_job(work: Work, *, licence: str, with_text: bool) -> Result:
    path = work.folder / f"{work.study.slug}-package.zip"
    lines = ["The package is ready. Read its README.md before you publish it."]
    write_package(work.study, path, actor=work.actor, licence=licence, with_text=with_text, warn=lines.append)
    return result_with_file(work, path, lines)


@job_kind("Archiving the study")
def archive_job(work: Work) -> Result:
    path = work.folder / f"{work.study.slug}-archive.zip"
    lines = ["The archive is ready. It holds participants’ identifiers, so keep it private."]
    archive_study(work.study, path, actor=work.actor, report=work.report, warn=lines.append)
    return result_with_file(work, path, lines)


def result_with_file(work: Work, path: Path, lines: list[str]) -> Result:
    return Result("\n".join(lines), reverse("data", args=[work.study.slug]), "Back to Data", file=path.name)
