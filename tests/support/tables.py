"""Tables in every format, written and read by other code than the product's."""

import csv
import io
import json

import pytest

from annotation.models import Response
from tests.support.install import SHARED

FORMATS = ("csv", "xlsx", "jsonl", "parquet")


def sample(name):
    if not (path := SHARED / "samples" / name).exists():
        pytest.skip(f"needs {path}")
    return path


def csv_text(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def saved(path, rows):
    path.write_bytes(csv_text(rows).encode())
    return path


def workbook_bytes(**sheets):
    import openpyxl

    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def records_in(path):
    if path.suffix == ".xlsx":
        import openpyxl

        header, *rows = openpyxl.load_workbook(path).worksheets[0].values
        return [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".parquet":
        import pyarrow.parquet

        return pyarrow.parquet.read_table(path).to_pylist()
    with path.open(encoding="utf-8", newline="") as file:
        return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))


def stored(study=None):
    responses = Response.objects.filter(respondent__study=study) if study else Response.objects
    return sorted(responses.values_list("respondent__label", "item__key", "sample", "answers"), key=lambda row: row[:3])
