"""The jobs that bring data in and take it out."""

from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.urls import reverse

from annotation.archives import archive_study, read_archive, restore_study
from annotation.errors import BystanderError, FaultyFileError, counted, quote
from annotation.exports import write_export
from annotation.files.csv_out import Rows
from annotation.files.qualtrics_export import HEADERS
from annotation.files.qualtrics_mapping import ColumnMapping, read_mapping
from annotation.files.tables import Table
from annotation.imports import LAYOUTS, ImportOptions, import_file, preview_import, qualtrics_reader
from annotation.jobs import Result, Work, job_kind
from annotation.models import Membership, Role, Study
from annotation.packages import write_package
from annotation.releases import Release, import_release, preview_release, read_release
from annotation.roles import role_in
from annotation.uploads import Upload

STRANGE_CELLS_SHOWN = 20


@job_kind("Exporting", role=Role.VIEWER)
def export_job(work: Work, *, table: str, format: str, identifiers: bool = False) -> Result:
    def watch(rows: Rows) -> Rows:
        for number, row in enumerate(rows):
            if number % 1_000 == 0:
                work.report(number, None, "Writing rows")
            yield row

    path = work.folder / f"{work.study.slug}-{table}{'-identified' * identifiers}.{format}"
    lines = ["The file is ready." + " It holds identifiers, so keep it private." * identifiers]
    write_export(work.study, table, path, actor=work.actor, identifiers=identifiers, watch=watch, warn=lines.append)
    return download(work, path, lines)


@job_kind("Making the public package")
def package_job(work: Work, *, licence: str, with_text: bool) -> Result:
    path = work.folder / f"{work.study.slug}-package.zip"
    lines = ["The package is ready. Read its README.md before you publish it."]
    write_package(work.study, path, actor=work.actor, licence=licence, with_text=with_text, warn=lines.append)
    return download(work, path, lines)


@job_kind("Archiving the study")
def archive_job(work: Work) -> Result:
    path = work.folder / f"{work.study.slug}-archive.zip"
    lines = ["The archive is ready. It holds participants’ identifiers, so keep it private."]
    archive_study(work.study, path, actor=work.actor, report=work.report, warn=lines.append)
    return download(work, path, lines)


def download(work: Work, path: Path, lines: list[str]) -> Result:
    return Result("\n".join(lines), reverse("data", args=[work.study.slug]), "Back to Data", file=path.name)


def upload_of(work: Work, names: list[str], source: str = "") -> Upload:
    return Upload(source or str(work.job.pk), names)


def options_from(given: dict[str, Any]) -> ImportOptions:
    return replace(ImportOptions(**given), mapping=ColumnMapping(**given["mapping"]) if given.get("mapping") else None)


@job_kind("Checking the file")
def preview_job(work: Work, *, names: list[str], options: dict[str, Any], source: str = "") -> Result:
    """A second name is a mapping's. A fault is a result here, since the page offers ways to mend it."""
    data: dict[str, Any] = {"options": options}
    try:
        with upload_of(work, names, source).paths() as (path, *mappings):
            if mappings and not options.get("mapping"):
                options["mapping"] = read_mapping(mappings[0]).model_dump()
            if qualtrics := qualtrics_columns(work.study, path, options_from(options).mapping):
                data["qualtrics"], options["mapping"] = qualtrics
            summary = preview_import(work.study, path, options_from(options))
            data |= {"summary": asdict(summary), "known": summary.known}
    except BystanderError as error:
        data["error"] = str(error)
    return Result(link=reverse("import-preview", args=[work.study.slug, work.job.pk]), data=data)


def qualtrics_columns(study: Study, path: Path, given: ColumnMapping | None) -> tuple[Any, Any] | None:
    """What the form for a mapping shows, and the mapping as it stands. None for any other kind of file."""
    if (table := Table(path, *LAYOUTS)).required not in HEADERS:
        return None
    reader = qualtrics_reader(study, table, given)
    with suppress(FaultyFileError):
        reader.read()
    columns: dict[str, dict[str, Any]] = {}
    loops: dict[str, str] = {}
    for column in reader.export.columns:
        strange = sorted(reader.strange_cells.get(column.name, ()))[:STRANGE_CELLS_SHOWN]
        about = {"name": column.name, "wording": column.wording[:200], "is_looped": bool(column.loop)}
        columns.setdefault(column.name, about | {"strange": strange})
        loops.setdefault(column.loop, column.wording[:200])
    loops.pop("", None)
    return {"columns": list(columns.values()), "loops": list(loops.items())}, reader.mapping.model_dump()


@job_kind("Importing")
def import_job(work: Work, *, names: list[str], options: dict[str, Any], source: str) -> Result:
    upload = upload_of(work, names, source)
    with upload.paths() as paths:
        summary = import_file(work.study, paths[0], options_from(options), actor=work.actor, report=work.report)
    upload.discard()
    outcome = f"Responses added: {summary.added:,}. Already there: {summary.known:,}."
    return Result("\n".join([outcome, *summary.lines()]), reverse("report", args=[work.study.slug]), "See the report")


@job_kind("Restoring a study")
def restore_job(work: Work, *, names: list[str], slug: str) -> Result:
    upload = upload_of(work, names)
    with upload.paths() as (path,):
        study = restore_study(read_archive(path), actor=work.actor, slug=slug, report=work.report)
    upload.discard()
    make_owner(work, study)
    sizes = f"{counted(study.items.count(), 'item')} and {counted(study.respondents.count(), 'respondent')}"
    message = f"Restored {study}, with {sizes}. It is {study.state}, and no model run goes on until it is resumed."
    return Result(message, study.get_absolute_url(), "Go to the study")


def make_owner(work: Work, study: Study) -> None:
    if work.job.user:
        Membership.objects.get_or_create(study=study, user=work.job.user, defaults={"role": Role.OWNER})


def release_in(work: Work, paths: list[Path], slug: str, model: str) -> Release:
    study = Study.objects.filter(slug=slug).first()
    if study and not (work.job.user and role_in(work.job.user, study) == Role.OWNER):
        raise BystanderError(f"The study {quote(slug)} already exists. Give this one another slug.")
    return read_release(paths, slug=slug, models={"": model} if model else {})


@job_kind("Checking the release’s files")
def release_preview_job(work: Work, *, names: list[str], slug: str, model: str) -> Result:
    try:
        with upload_of(work, names).paths() as paths:
            release = release_in(work, paths, slug, model)
            summary = preview_release(release)
            data = {"lines": release.lines(summary), "credit": release.spec.credit, "has_ratings": bool(summary)}
    except BystanderError as error:
        upload_of(work, names).discard()
        data = {"error": str(error)}
    return Result(link=reverse("release-preview", args=[work.job.pk]), data=data)


@job_kind("Importing the NormReact release")
def release_job(work: Work, *, names: list[str], slug: str, model: str, source: str) -> Result:
    upload = upload_of(work, names, source)
    with upload.paths() as paths:
        release = release_in(work, paths, slug, model)
        study, summary = import_release(release, actor=work.actor, report=work.report)
    upload.discard()
    make_owner(work, study)
    message = "\n".join([f"{study} is ready.", *release.lines(summary)])
    if summary:
        return Result(message, reverse("report", args=[study.slug]), "See the report")
    return Result(message, study.get_absolute_url(), "Go to the study")
