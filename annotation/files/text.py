"""Opens a file as people save it: packed or not, UTF-8 or UTF-16, with or without a byte order mark."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TextIO, cast

from annotation.errors import Fault, FaultyFileError
from annotation.limits import MEGABYTE

GZIP_MAGIC, ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
# Other encodings cannot be told apart, and a wrong guess would garble what raters read.
NOT_UTF8 = "This is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet, 'CSV UTF-8') or as XLSX."
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


class Content:
    """A file's unpacked bytes, within a limit. They can be read again and again, and are never all in memory."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path, self.max_bytes = path, max_bytes
        self._piped: bytes | None = None
        try:
            if not path.is_file():  # a pipe can be read only once
                with path.open("rb") as pipe:
                    self._piped = pipe.read(max_bytes + 1)
            self.require_size(path.stat().st_size if self._piped is None else len(self._piped))
            with self.binary() as stream:
                self.start = stream.read(4096)
                self.require_size(stream.seek(max_bytes) + len(stream.read(1)) if self._is_packed else 0)
        except (gzip.BadGzipFile, *ZIP_ERRORS):
            raise unreadable(path, "This workbook or packed file is damaged or incomplete.") from None
        except OSError as error:
            raise unreadable(path, f"Cannot be read: {error.strerror}.") from None

    def require_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise unreadable(self.path, f"The file is over the limit of {self.max_bytes / MEGABYTE:g} MB, unpacked.")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            file: IO[bytes] = self.path.open("rb") if self._piped is None else io.BytesIO(self._piped)
            stream = stack.enter_context(file)
            magic = file.read(4)
            file.seek(0)
            if magic.startswith(GZIP_MAGIC):
                stream = cast(IO[bytes], gzip.GzipFile(fileobj=file))
            elif magic == ZIP_MAGIC:
                stream = self._only_member(zipfile.ZipFile(file)) or file
                file.seek(0)
            self._is_packed = stream is not file
            yield stack.enter_context(stream)

    def _only_member(self, archive: zipfile.ZipFile) -> IO[bytes] | None:
        """Qualtrics, for one, zips its export."""
        self.require_size(sum(member.file_size for member in archive.infolist()))
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
        if any(member.flag_bits & 1 for member in members):
            raise unreadable(self.path, "This zip file has a password. Unpack it first.")
        return archive.open(members[0]) if len(members) == 1 else None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        encoding = "utf-16" if self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        with self.binary() as stream, io.TextIOWrapper(stream, encoding, "surrogateescape", newline="") as text:
            yield text

    def require_text(self) -> None:
        line = 1
        with self.text() as text:
            try:
                while chunk := text.read(MEGABYTE):
                    if (position := chunk.find("\x00")) >= 0:
                        line += chunk.count("\n", 0, position)
                        raise unreadable(self.path, f"There is a NUL character here. {NOT_UTF8}", line)
                    line += chunk.encode().count(b"\n")
            except UnicodeEncodeError as error:
                raise unreadable(self.path, NOT_UTF8, line + chunk.count("\n", 0, error.start)) from None
            except UnicodeDecodeError:
                raise unreadable(self.path, NOT_UTF8) from None


def open_text(path: Path, max_bytes: int) -> TextIO:
    """A small file's text."""
    content = Content(path, max_bytes)
    content.require_text()
    with content.text() as text:
        return io.StringIO(text.read(), newline="")


def unreadable(path: Path, message: str, line: int | None = None) -> FaultyFileError:
    return FaultyFileError(Fault(str(path), line, message))
