"""Puts a study's images in the database, and reads them back."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import NamedTuple

from django.db.models.functions import Length

from annotation.db.batches import in_batches
from annotation.errors import BystanderError, quote
from annotation.items.content import image_description, image_name
from annotation.items.images.cleaning import CleanImage
from annotation.models import Item, StoredImage, Study
from annotation.models.images import image_key


class ItemImage(NamedTuple):
    content: bytes
    media_type: str
    description: str


class StudyImages:
    """A study's own images, as the source for a new version of its file."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @cached_property
    def _by_key(self) -> dict[str, CleanImage]:
        rows = self.study.images.values_list("pk", "key", "digest", "media_type", Length("content"))
        return {key: CleanImage(digest, kind, size, partial(content_of, pk)) for pk, key, digest, kind, size in rows}

    def find(self, name: str) -> CleanImage | None:
        return self._by_key.get(image_key(name))


def content_of(pk: int) -> bytes:
    return bytes(StoredImage.objects.values_list("content", flat=True).get(pk=pk))


def image_of(study: Study, item: Item) -> ItemImage | None:
    """The image of one of a stored study's items, or of its gold item. None if that item has none."""
    name = image_name(study.spec, item)
    if not name:
        return None
    image = study.images.filter(key=image_key(name)).first()
    if image is None:
        raise BystanderError(f"The study does not hold the image of item {quote(item.key)}.")
    return ItemImage(bytes(image.content), image.media_type, image_description(study.spec, item))


def store_images(study: Study, images: Mapping[str, CleanImage]) -> None:
    """Stores those of a file's images, by name, that the study does not hold yet. It never replaces one."""
    held = StudyImages(study)
    new = [(name, image) for name, image in images.items() if not held.find(name)]
    for batch in in_batches(new, StoredImage.rows_per_batch):
        rows = [
            StoredImage(
                study=study, key=image_key(name), digest=image.digest, media_type=image.media_type, content=image.read()
            )
            for name, image in batch
        ]
        StoredImage.objects.bulk_create(rows, ignore_conflicts=True)


def changed_images(study: Study, images: Mapping[str, CleanImage]) -> list[str]:
    """The names under which a file has another image than the study holds."""
    held = StudyImages(study)
    return [name for name, image in images.items() if (stored := held.find(name)) and stored.digest != image.digest]
