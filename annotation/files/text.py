"""Opens a text file as people save it: gzipped or not, UTF-8 or UTF-16, with or without a byte order mark."""

import codecs
import gzip
import io
import zlib
from pathlib import Path
from typing import TextIO

from annotation.errors import Fault, FaultyFileError
from annotation.limits import MEGABYTE

GZIP_MAGIC = b"\x1f\x8b"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_text(path: Path, max_bytes: int) -> TextIO:
    content = read_bytes(path, max_bytes)
    if content.startswith(WORKBOOK_MAGIC):
        raise unreadable(path, "This is a workbook or a zip archive. Save the sheet as 'CSV UTF-8'.")
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    # Other encodings cannot be told apart, and a wrong guess would garble what raters read.
    advice = "This is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet, 'CSV UTF-8')."
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise unreadable(path, advice, line=content.count(b"\n", 0, error.start) + 1) from None
    if (position := text.find("\x00")) >= 0:
        raise unreadable(path, f"There is a NUL character here. {advice}", line=text.count("\n", 0, position) + 1)
    return io.TextIOWrapper(io.BytesIO(content), encoding=encoding, newline="")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
            content = stream.read(max_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise unreadable(path, "This gzip file is damaged or incomplete.") from None
    except OSError as error:
        raise unreadable(path, f"Cannot be read: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise unreadable(path, f"The file is over the limit of {max_bytes / MEGABYTE:g} MB.")
    return content


def unreadable(path: Path, message: str, line: int | None = None) -> FaultyFileError:
    return FaultyFileError(Fault(str(path), line, message))
