"""Where the images that items name are looked for."""

import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Protocol

from annotation import limits
from annotation.errors import BystanderError
from annotation.items.images.cleaning import CleanImage, clean_image


class ImageSource(Protocol):
    def find(self, name: str) -> CleanImage | None:
        """The image of this name, or None. If it cannot be used, the error's message goes on from the name."""


def parts_of(name: str) -> tuple[str, ...]:
    """The folders and the file in a name, with either kind of slash."""
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def folded(name: str) -> str:
    """A name as macOS and Windows compare it: in any case, and however its accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


def require_relative(name: str) -> None:
    if "://" in name or name.startswith("data:"):
        raise BystanderError("is an address, and no image is fetched from one. Download it, and name the file.")
    if PureWindowsPath(name).anchor or ".." in parts_of(name):
        raise BystanderError("must be a file beside the items or in a folder below them, such as images/cat.png.")


class ImageFolder:
    """The folder that holds the items file. Nothing outside it is read."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._listing = cache(listing_of)

    def find(self, name: str) -> CleanImage | None:
        try:
            path = self._locate(name)
            if path is None or not path.is_file():
                return None
            if not path.resolve().is_relative_to(self.path):
                raise BystanderError("is a link to a file outside the items' folder. Copy the file there.")
            with path.open("rb") as file:
                return clean_image(file.read(limits.IMAGE_FILE_BYTES + 1))
        except OSError as error:
            raise BystanderError(f"cannot be read: {error.strerror}.") from None

    def _locate(self, name: str) -> Path | None:
        path = self.path
        for part in parts_of(name):
            alike = self._listing(path).get(folded(part), [])
            if part not in alike and len(alike) != 1:
                return None
            path /= part if part in alike else alike[0]
        return path


def listing_of(folder: Path) -> dict[str, list[str]]:
    """The names in a folder, by their folded form."""
    names: dict[str, list[str]] = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        names.setdefault(folded(path.name), []).append(path.name)
    return names


class GivenImages:
    """Images that have been read already, by name."""

    def __init__(self, images: Mapping[str, CleanImage]) -> None:
        self.images = images

    def find(self, name: str) -> CleanImage | None:
        return self.images.get(name)


class FirstOf:
    """Takes each image from the first source that has it."""

    def __init__(self, *sources: ImageSource | None) -> None:
        self.sources = [source for source in sources if source]

    def find(self, name: str) -> CleanImage | None:
        return next(filter(None, (source.find(name) for source in self.sources)), None)
