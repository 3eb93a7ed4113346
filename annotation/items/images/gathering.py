"""Gathers the images that a study's items name, within the study's limit."""

from annotation import limits
from annotation.errors import BystanderError, quote
from annotation.items.images.cleaning import CleanImage
from annotation.items.images.sources import ImageSource, require_relative
from annotation.limits import MEGABYTE

MISSING = "was not found. Put it beside the items file or, in the console and the API, in the zip of images."
OVER_THE_TOTAL = f"takes the study's images over the limit of {limits.STUDY_IMAGE_BYTES / MEGABYTE:g} MB in all."


class NamedImages:
    """The sound images so far, by the cell that names each. A file is opened once, however many items share it."""

    def __init__(self, source: ImageSource) -> None:
        self.source = source
        self.found: dict[str, CleanImage] = {}
        self._problems: dict[str, str] = {}
        self._size = 0

    def take(self, name: str) -> list[str]:
        """Adds an image, or says what is wrong with it. Past the limit, which is said once, none is opened."""
        is_new = name not in self.found and name not in self._problems
        if is_new and self._size <= limits.STUDY_IMAGE_BYTES:
            try:
                self.found[name] = self._checked(name)
            except BystanderError as error:
                self._problems[name] = f"The image {quote(name, limit=120)} {error}"
        return [self._problems[name]] if name in self._problems else []

    def _checked(self, name: str) -> CleanImage:
        require_relative(name)
        image = self.source.find(name)
        if image is None:
            raise BystanderError(MISSING)
        self._size += image.size
        if self._size > limits.STUDY_IMAGE_BYTES:
            raise BystanderError(OVER_THE_TOTAL)
        return image
