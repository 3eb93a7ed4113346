"""The console's page for sending a study to a translator and taking it back."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotation.console import ConsoleRequest, csv_download, owner_view, study_view
from annotation.errors import BystanderError
from annotation.files.translation_sheet import read_sheet, sheet_rows
from annotation.models import Study
from annotation.translations import missing_translations


@owner_view
@require_http_methods(["GET", "HEAD", "POST"])
def translations_page(request: ConsoleRequest, study: Study) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            changes = take_sheet(study, request.FILES.get("sheet"), request.user.get_username())
        except BystanderError as refusal:
            error = str(refusal)
        else:
            messages.success(
                request, f"Changed {' and '.join(changes)}." if changes else "The sheet holds nothing new."
            )
            return redirect(request.path)
    context = {"study": study, "error": error, "missing": missing_translations(study), "tab": "fieldwork"}
    return render(request, "desk/translations.html", context)


def take_sheet(study: Study, upload: UploadedFile | None, actor: str) -> list[str]:
    if upload is None:
        raise BystanderError("Choose the file that the translator sent back.")
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"sheet{Path(upload.name or '').suffix[:8]}"
        with path.open("wb") as file:
            file.writelines(upload.chunks())
        try:
            amendment = read_sheet(study, path)
        except BystanderError as error:
            raise BystanderError(str(error).replace(str(path), upload.name or "The file")) from None
    changes = amendment.changes
    amendment.apply(actor=actor)
    return changes


@study_view
@require_safe
def download_sheet(request: ConsoleRequest, study: Study) -> HttpResponseBase:
    if len(study.spec.languages) == 1:
        raise Http404
    return csv_download(sheet_rows(study), f"{study.slug}-translations.csv")
