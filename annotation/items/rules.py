"""What an item's cells must hold, given the study's `item_format`, `pair` and `image`."""

from collections.abc import Iterator, Mapping, Sequence

from annotation.errors import BystanderError, quote
from annotation.items.chats import is_meant_as_chat, read_chat
from annotation.items.content import description_column
from annotation.items.images.gathering import NamedImages
from annotation.items.images.sources import ImageSource, parts_of
from annotation.spec import Questionnaire

Cells = Mapping[str, str]  # by column, with `text`


def needed_columns(spec: Questionnaire) -> dict[str, str]:
    """The columns that every item must have, each with the key of the study file that asks for it."""
    for_image = [spec.image, description_column(spec)] if spec.image else []
    return dict.fromkeys(spec.pair, "pair") | dict.fromkeys(for_image, "image")


class CellRules:
    """Checks items one by one, in each of the study's languages, and gathers their images."""

    def __init__(self, spec: Questionnaire, languages: Sequence[str], source: ImageSource) -> None:
        self.spec, self.languages = spec, languages
        self.images = NamedImages(source)

    def problems(self, cells: Cells) -> list[str]:
        problems = list(self._problems_in(cells, {name: name for name in cells}))
        for language in self.languages:
            translated = {name: f"{name}.{language}" for name in cells if cells.get(f"{name}.{language}")}
            if translated:
                problems += self._problems_in(cells, {name: translated.get(name, name) for name in cells})
        return list(dict.fromkeys(problems))

    def _problems_in(self, cells: Cells, shown: Mapping[str, str]) -> Iterator[str]:
        """`shown` gives the column that stands for each in one language."""
        spec = self.spec
        pair = [shown[name] for name in spec.pair]
        for column in pair:
            if not cells[column].strip():
                yield f"The column {quote(column)} is empty, so the pair would lack a side."
        if spec.item_format == "chat":
            yield from chat_problems(cells, shown["text"], pair)
        if spec.image and cells[shown[spec.image]]:
            yield from self.images.take(cells[shown[spec.image]])
            yield from description_problems(cells, shown[spec.image], shown[description_column(spec)])


def chat_problems(cells: Cells, text: str, pair: Sequence[str]) -> Iterator[str]:
    """A pair may be two plain replies to a chat, or two chats under a plain text."""
    chats = [column for column in (text, *pair) if is_meant_as_chat(cells[column])]
    is_pair_of_chats = bool(pair) and set(pair) <= set(chats)
    if cells[text] and text not in chats and not is_pair_of_chats:
        chats.append(text)
    for column in chats:
        try:
            read_chat(cells[column])
        except BystanderError as error:
            yield f"The column {quote(column)} {error}"


def description_problems(cells: Cells, image: str, description: str) -> Iterator[str]:
    if not cells[description].strip():
        yield f"The column {quote(description)} is empty. Describe the image for someone who cannot see it."
    elif cells[description] in (cells[image], *parts_of(cells[image])[-1:]):
        yield f"The column {quote(description)} only repeats the file's name, which raters must not see. Describe it."
