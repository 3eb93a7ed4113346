"""The console's page for sending a study to a translator and taking it back."""

from functools import partial

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotation.console.pages import ConsoleRequest, csv_download, owner_view, study_view
from annotation.console.stale_forms import ASK_FIELD
from annotation.editing.reading import on_disk
from annotation.errors import BystanderError, counted, quote
from annotation.files.file_warnings import reading_files
from annotation.files.study_file.translation_sheet import read_sheet, sheet_rows
from annotation.models import Study
from annotation.studies.amendments import Amendment
from annotation.studies.translations import missing_translations, passages

REPLACED_SHOWN = 20
WOULD_REPLACE = (
    "Nothing was changed. This sheet would replace {}, and an older sheet undoes corrections that were made since. "
    "If these are meant, tick the box and upload it again."
)


@owner_view
@require_http_methods(["GET", "HEAD", "POST"])
def translations_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    error = ""
    if request.method == "POST":
        may_replace = "may_replace" in request.POST or ASK_FIELD not in request.POST
        try:
            with reading_files(encoding=request.POST.get("encoding", ""), warn=partial(messages.warning, request)):
                changes = apply_sheet(study, request.FILES.get("sheet"), request.user.get_username(), may_replace)
        except BystanderError as refusal:
            error = str(refusal)
        else:
            messages.success(
                request, f"Changed {' and '.join(changes)}." if changes else "The sheet holds nothing new."
            )
            return redirect(request.path)
    context = {"study": study, "error": error, "missing": missing_translations(study), "tab": "fieldwork"}
    return render(request, "desk/translations.html", context)


def apply_sheet(study: Study, upload: UploadedFile | None, actor: str, may_replace: bool = True) -> list[str]:
    if upload is None:
        raise BystanderError("Choose the file that the translator sent back.")
    with on_disk(upload) as path:
        amendment = read_sheet(study, path)
    replaced = [] if may_replace else replaced_translations(amendment)
    if replaced:
        refusal = WOULD_REPLACE.format(counted(len(replaced), "translation"))
        raise BystanderError("\n".join([refusal, *replaced[:REPLACED_SHOWN]]))
    changes = amendment.changes
    amendment.apply(actor=actor)
    return changes


def replaced_translations(amendment: Amendment) -> list[str]:
    study = amendment.study
    replaced = []
    for old, new in zip(passages(study), passages(study, amendment.spec, amendment.columns), strict=True):
        for language, text in old.translations.items():
            if text and text != new.translations[language]:
                replaced.append(f"{old.place} ({language}): {quote(text)} to {quote(new.translations[language])}")
    return replaced


@study_view
@require_safe
def download_sheet(request: ConsoleRequest, study: Study) -> HttpResponseBase:
    if len(study.spec.languages) == 1:
        raise Http404
    return csv_download(sheet_rows(study), f"{study.slug}-translations.csv")
