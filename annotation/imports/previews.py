"""What the jobs that preview an upload and import it have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotation.files.file_warnings import reading_files
from annotation.files.other_tools.mapped_ratings import MappedReader
from annotation.files.other_tools.mapping import ColumnMapping, read_mapping
from annotation.imports.reading import ImportOptions
from annotation.imports.uploads import Upload

WORDING_SHOWN = 200


def options_from(given: dict[str, Any]) -> ImportOptions:
    options = ImportOptions(**{name: value for name, value in given.items() if name != "encoding"})
    return replace(options, mapping=ColumnMapping(**given["mapping"]) if given.get("mapping") else None)


def read_uploaded_mapping(options: dict[str, Any], paths: list[Path]) -> None:
    """Reads an upload's second file into `options` as its mapping, unless one was edited on a preview."""
    if len(paths) > 1 and not options.get("mapping"):
        options["mapping"] = read_mapping(paths[1]).model_dump(exclude_unset=True)


@contextmanager
def reading_upload(upload: Upload, encoding: str, warnings: list[str]) -> Iterator[list[Path]]:
    """The upload's paths. Its readers' warnings, which name the files and not their folder, gather in `warnings`."""

    def warn(warning: str) -> None:
        warnings.append(upload.without_folder(warning))

    with reading_files(encoding=encoding, warn=warn), upload.paths() as paths:
        yield paths


def mapping_form_data(reader: MappedReader, most_cells: int) -> dict[str, Any]:
    """What the form for a mapping shows."""
    columns: dict[str, dict[str, Any]] = {}
    loops: dict[str, str] = {}
    strange_cells = reader.strange_cells
    for column in reader.export.columns:
        wording = column.wording[:WORDING_SHOWN]
        strange = sorted(strange_cells.get(column.name, ()))[:most_cells]
        about = {"name": column.name, "wording": wording, "is_looped": bool(column.loop), "strange": strange}
        columns.setdefault(column.name, about)
        if column.loop:
            loops.setdefault(column.loop, wording)
    return {"columns": list(columns.values()), "loops": list(loops.items()), "own_rater": reader.export.own_rater}
