"""Opens a file as people save it: packed or not, in Unicode or in the encoding that Windows gives a CSV file."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TextIO, cast

import chardet

from annotation import limits
from annotation.errors import Fault, FaultyFileError, quote
from annotation.files.file_warnings import named_encoding, warn_about_file
from annotation.limits import MEGABYTE

GZIP_MAGIC, ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
ZIP_ENCRYPTED = 1  # among a member's flags
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The only other candidate. Given its neighbours too, a detector takes a lone ñ or £ for Polish.
WINDOWS = "cp1252"
SAMPLE_BYTES = 100_000
NOT_UTF8 = "Name the file's encoding, or save it as UTF-8 (in a spreadsheet, 'CSV UTF-8') or as XLSX."
UNREADABLE_CHARACTER = re.compile("[\x00\udc80-\udcff]")  # the latter stand for bytes that the encoding lacks
NOT_ASCII = re.compile(r"[^\x00-\x7f]")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


class FileContent:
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
                if self._is_packed:
                    unpacked_size = stream.seek(max_bytes) + len(stream.read(1))  # or just over the limit
                    self.require_size(unpacked_size)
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
        """Opens the zip's file, if it holds just one. Qualtrics, for one, zips its export."""
        self.require_size(sum(member.file_size for member in archive.infolist()))
        members = [member for member in archive.infolist() if is_users_file(member)]
        if any(member.flag_bits & ZIP_ENCRYPTED for member in members):
            raise unreadable(self.path, "This zip file has a password. Unpack it first.")
        return archive.open(members[0]) if len(members) == 1 else None

    @cached_property
    def encoding(self) -> str:
        found = chardet.detect(self._sample(), include_encodings=[*UNICODE, WINDOWS], compat_names=False)["encoding"]
        if found in UNICODE:
            return found
        return named_encoding() or found or "utf-8"

    def _sample(self) -> bytes:
        """The first stretch that is not plain ASCII, since nothing before it tells encodings apart."""
        with self.binary() as stream:
            while block := stream.read(SAMPLE_BYTES):
                if not block.isascii() or b"\x00" in block:
                    return block + stream.read(SAMPLE_BYTES)
        return b""

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        with self.binary() as stream, io.TextIOWrapper(stream, self.encoding, "surrogateescape", newline="") as text:
            yield text

    def require_text(self) -> None:
        """Refuses what is not text in lines of a sane length, and shows a line that rests on a guess."""
        needs_example = self.encoding not in UNICODE and not named_encoding()
        not_text = f"This is not {self.encoding} text. {NOT_UTF8}"
        try:
            for number, line in self._unusual_lines():
                if len(line) > limits.ROW_CHARACTERS:
                    message = f"This line is over the limit of {limits.ROW_CHARACTERS:,} characters."
                    raise unreadable(self.path, message, number)
                bad = UNREADABLE_CHARACTER.search(line)
                if bad:
                    message = f"There is a NUL character here. {NOT_UTF8}" if bad[0] == "\x00" else not_text
                    raise unreadable(self.path, message, number)
                if needs_example:
                    warn_about_file(self.path, number, encoding_warning(line))
                    needs_example = False
        except UnicodeError:
            raise unreadable(self.path, not_text) from None

    def _unusual_lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not short, plain ASCII. One that is too long is never read whole."""
        with self.text() as text:
            lines = iter(partial(text.readline, limits.ROW_CHARACTERS + 1), "")
            for number, line in enumerate(lines, start=1):
                if not line.isascii() or "\x00" in line or len(line) > limits.ROW_CHARACTERS:
                    yield number, line


def is_users_file(member: zipfile.ZipInfo) -> bool:
    return not member.is_dir() and not member.filename.startswith("__MACOSX/")


def encoding_warning(line: str) -> str:
    first_letter = next(NOT_ASCII.finditer(line)).start()
    excerpt = line[max(0, first_letter - 30) :].strip()
    return (
        f"The file is not Unicode, so it was read as Windows-1252 ({WINDOWS}), which gives {quote(excerpt, 80)}. "
        "If those letters are wrong, name its encoding (such as cp1250, cp1251, mac_roman or shift_jis), "
        "or save it as UTF-8."
    )


def open_text(path: Path, max_bytes: int) -> TextIO:
    """Reads a small file's text into memory, whatever its encoding or packing."""
    content = FileContent(path, max_bytes)
    content.require_text()
    with content.text() as text:
        return io.StringIO(text.read(), newline="")


def unreadable(path: Path, message: str, line: int | None = None) -> FaultyFileError:
    return FaultyFileError(Fault(str(path), line, message))
