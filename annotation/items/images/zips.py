"""Reads a zip of images. No name in it ever reaches the disk."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from annotation import limits
from annotation.db.batches import ReportProgress, ignore_progress
from annotation.errors import BystanderError, quote
from annotation.files.text import ZIP_ENCRYPTED, ZIP_ERRORS
from annotation.items.images.cleaning import CleanImage, clean_image, require_file_size
from annotation.items.images.sources import folded, parts_of
from annotation.limits import MEGABYTE

Spelling = tuple[str, ...]  # a member's folders and file

UTF8_NAME = 0x800  # among a member's flags
# Windows writes names in its own language's code page, and the zip does not say which.
CODE_PAGES = ("cp437", "cp850", "cp852", "cp857", "cp866", "cp737", "cp775", "cp862", "cp720", "cp874", "cp1258")
EAST_ASIAN_CODE_PAGES = ("cp932", "cp936", "cp949", "cp950")
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Python unpacks the others with no bound on memory
INDEX = "index.json"


@dataclass(frozen=True)
class ZipEntry:
    """A file of the zip: its image, or why it cannot be one. That is a fault only once an item names it."""

    spellings: list[Spelling]
    image: CleanImage | None = None
    problem: str = ""


class ZippedImages:
    """A zip's images, cleaned. The zip may hold them in more folders than the items name, or in fewer."""

    def __init__(self, entries: list[ZipEntry]) -> None:
        self.entries = entries
        self._named_by: dict[int, str] = {}
        self._by_file: dict[str, list[tuple[Spelling, int]]] = defaultdict(list)
        for number, entry in enumerate(entries):
            for spelling in entry.spellings:
                self._by_file[folded(spelling[-1])].append((spelling, number))

    @property
    def count(self) -> int:
        return sum(entry.image is not None for entry in self.entries)

    def find(self, name: str) -> CleanImage | None:
        numbers = self._best_matches(parts_of(name))
        if not numbers:
            return None
        if len(numbers) > 1:
            first, second = (quote("/".join(self.entries[number].spellings[0])) for number in numbers[:2])
            raise BystanderError(f"could be {first} or {second} in the zip. Name its folder too, or remove one.")
        [number] = numbers
        earlier = self._named_by.setdefault(number, name)
        if folded_path(parts_of(earlier)) != folded_path(parts_of(name)):
            raise BystanderError(f"would be the same file of the zip as {quote(earlier)}. Zip them in their folders.")
        entry = self.entries[number]
        if entry.problem:
            raise BystanderError(entry.problem)
        return entry.image

    def _best_matches(self, wanted: Spelling) -> list[int]:
        """The entries whose path ends most like this one: the longest in common, then the shallowest, then exactly."""
        ranked: dict[tuple[int, int, bool], set[int]] = defaultdict(set)
        for spelling, number in self._by_file.get(folded(wanted[-1]), []) if wanted else []:
            shared = min(len(spelling), len(wanted))
            if folded_path(spelling[-shared:]) == folded_path(wanted[-shared:]):
                ranked[shared, -len(spelling), spelling[-shared:] == wanted[-shared:]].add(number)
        return sorted(ranked[max(ranked)]) if ranked else []

    def save(self, folder: Path) -> None:
        """Keeps them in a new folder, from which `load` reads no image until it is wanted."""
        folder.mkdir(mode=0o700, parents=True)
        index: list[dict[str, Any]] = []
        for number, entry in enumerate(self.entries):
            index.append({"spellings": entry.spellings, "problem": entry.problem})
            if entry.image:
                (folder / str(number)).write_bytes(entry.image.read())
                index[-1]["image"] = vars(entry.image) | {"read": None}
        (folder / INDEX).write_text(json.dumps(index), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "ZippedImages":
        entries = []
        for number, kept in enumerate(json.loads((folder / INDEX).read_text(encoding="utf-8"))):
            entry = ZipEntry(list(map(tuple, kept["spellings"])), problem=kept["problem"])
            if "image" in kept:
                entry = replace(entry, image=CleanImage(**kept["image"] | {"read": (folder / str(number)).read_bytes}))
            entries.append(entry)
        return cls(entries)


def folded_path(spelling: Spelling) -> Spelling:
    return tuple(map(folded, spelling))


def read_zip(file: Path | IO[bytes], name: str, report: ReportProgress = ignore_progress) -> ZippedImages:
    """Cleans every image in a zip, which its owner knows by `name`."""
    try:
        with zipfile.ZipFile(file) as archive:
            images = ZippedImages(list(entries_of(archive, report)))
    except (*ZIP_ERRORS, ValueError, OSError):
        raise BystanderError(f"{name} is not a zip file, or it is damaged. Put the images in one zip file.") from None
    except BystanderError as error:
        raise BystanderError(f"{name} {error}") from None
    if not images.count:
        causes = [f" {quote(entry.spellings[0][-1])} {entry.problem}" for entry in images.entries[:1]]
        raise BystanderError(f"{name} holds no image that can be used.{''.join(causes)}")
    return images


def entries_of(archive: zipfile.ZipFile, report: ReportProgress) -> Iterator[ZipEntry]:
    members = [member for member in archive.infolist() if is_users_own(member)]
    require_readable(members)
    size = 0
    for done, member in enumerate(members):
        report(done, len(members), "Checking the images")
        try:
            require_file_size(member.file_size)
            with archive.open(member) as content:
                image = clean_image(content.read(limits.IMAGE_FILE_BYTES + 1))  # whatever size the zip claims
        except BystanderError as error:
            yield ZipEntry(spellings_of(member), problem=str(error))
            continue
        size += image.size
        if size > limits.STUDY_IMAGE_BYTES:
            raise BystanderError(f"holds more images than the limit of {limits.STUDY_IMAGE_BYTES / MEGABYTE:g} MB.")
        yield ZipEntry(spellings_of(member), image)


def is_users_own(member: zipfile.ZipInfo) -> bool:
    """Whether it is a file, and not one that macOS or Windows adds to a folder."""
    parts = parts_of(member.filename)
    if not parts or member.is_dir() or "__MACOSX" in parts:
        return False
    return not parts[-1].startswith("._") and parts[-1] not in (".DS_Store", "Thumbs.db", "desktop.ini")


def require_readable(members: list[zipfile.ZipInfo]) -> None:
    if len(members) > limits.ITEMS:
        raise BystanderError(f"holds more files than the limit of {limits.ITEMS:,}.")
    if sum(member.file_size for member in members) > limits.TABLE_BYTES:
        raise BystanderError(f"is over the limit of {limits.TABLE_BYTES / MEGABYTE:g} MB, unpacked.")
    if any(member.flag_bits & ZIP_ENCRYPTED for member in members):
        raise BystanderError("has a password. Zip the images again without one.")
    if any(member.compress_type not in METHODS for member in members):
        raise BystanderError("is packed in a way that cannot be read here. Zip the images again, with Deflate.")


def spellings_of(member: zipfile.ZipInfo) -> list[Spelling]:
    """Each way in which its name may be meant."""
    try:
        raw = member.filename.encode("cp437")  # as zipfile has read it, unless the zip gave it in Unicode
    except UnicodeEncodeError:
        return [parts_of(member.filename)]
    if member.flag_bits & UTF8_NAME or raw.isascii():
        return [parts_of(member.filename)]
    names = []
    for encoding in ("utf-8", *CODE_PAGES, *EAST_ASIAN_CODE_PAGES):  # macOS writes UTF-8, and does not say so
        try:
            names.append(raw.decode(encoding))
        except UnicodeDecodeError:
            continue
    return list(dict.fromkeys(map(parts_of, names)))
