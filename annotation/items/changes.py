"""What an amendment may do to the chats, pairs and images of a stored study."""

from collections.abc import Collection, Iterator, Mapping

from annotation.errors import FAULTS_SHOWN, BystanderError, quote
from annotation.items.content import is_plain
from annotation.items.images.cleaning import CleanImage
from annotation.items.images.sources import FirstOf, GivenImages
from annotation.items.images.storing import StudyImages, changed_images
from annotation.items.reading import gold_problems
from annotation.items.rules import CellRules
from annotation.models import Item, Study
from annotation.spec import StudySpec
from annotation.studies.translations import ItemColumns


def changed_items(study: Study, columns: ItemColumns) -> Iterator[Item]:
    return (item for item in study.items.iterator() if item.pk in columns) if columns else iter(())


def changes_to_images(
    study: Study, columns: ItemColumns, images: Mapping[str, CleanImage], languages_in_use: Collection[str]
) -> Iterator[str]:
    """A refusal for each image that would be swapped for another, or given to an item that had none."""
    image = study.spec.image
    if not image:
        return
    for name in changed_images(study, images):
        yield f"The image {quote(name)} differs from the stored one."
    for item in changed_items(study, columns):
        for column in (image, *(f"{image}.{language}" for language in languages_in_use)):
            if item.columns.get(column, "") != columns[item.pk].get(column, ""):
                yield f"The column {quote(column)} of item {quote(item.key)} names its image, and cannot change."


def require_showable(study: Study, spec: StudySpec, columns: ItemColumns, images: Mapping[str, CleanImage]) -> None:
    """Refuses what could not be shown, such as a chat whose JSON a translator has broken."""
    if is_plain(spec):
        return
    rules = CellRules(spec, spec.languages, FirstOf(GivenImages(images), StudyImages(study)))
    problems = [f"checks: {problem}" for _, problem in gold_problems(spec, rules)]
    for item in changed_items(study, columns):
        problems += [f"Item {quote(item.key)}: {one}" for one in rules.problems(columns[item.pk] | {"text": item.text})]
    if problems:
        raise BystanderError("\n".join(problems[:FAULTS_SHOWN]))
