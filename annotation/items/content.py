"""An item's parts, and the item as plain text: whole for a prompt, or in brief for a list."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from django.utils.text import Truncator, capfirst

from annotation.errors import BystanderError
from annotation.items.chats import ChatTurn, is_meant_as_chat, read_chat
from annotation.questions.per_item.sides import SIDE_NAMES
from annotation.spec import Questionnaire


class ItemCells(Protocol):
    """A stored item, a gold one, or a row of an items file."""

    @property
    def text(self) -> str: ...

    @property
    def columns(self) -> Mapping[str, str]: ...


def is_plain(spec: Questionnaire) -> bool:
    """Whether each of the study's items is only a text that is shown as it was typed."""
    return spec.item_format == "text" and not spec.pair and not spec.image


def description_column(spec: Questionnaire) -> str:
    return f"{spec.image}_alt"


def image_name(spec: Questionnaire, item: ItemCells) -> str:
    """The file that an item names, or nothing if it has no image."""
    return item.columns.get(spec.image, "") if spec.image else ""


def image_description(spec: Questionnaire, item: ItemCells) -> str:
    return item.columns[description_column(spec)] if image_name(spec, item) else ""


def turns_in(spec: Questionnaire, cell: str) -> list[ChatTurn]:
    """A cell's turns, or none if it is no chat. Even among chats, a side of a pair may be just a reply."""
    if spec.item_format != "chat" or not is_meant_as_chat(cell):
        return []
    try:
        return read_chat(cell)
    except BystanderError:  # a study's items are checked, but those that `compare` quotes are not
        return []


def sides_of(spec: Questionnaire, item: ItemCells, sides: Sequence[str] | None) -> list[tuple[str, str]]:
    """Each side's name and cell. `sides` are the left and the right column; the study file's order by default."""
    return [(name, item.columns[column]) for name, column in zip(SIDE_NAMES, sides or spec.pair, strict=False)]


def item_as_text(spec: Questionnaire, item: ItemCells, sides: Sequence[str] | None = None) -> str:
    """What a model reads of an item: its text or its turns, and then its pair, as A and B."""
    blocks = [cell_as_text(spec, item.text)]
    for name, cell in sides_of(spec, item, sides):
        blocks.append(f"[Start of {name}]\n{cell_as_text(spec, cell)}\n[End of {name}]")
    return "\n\n".join(blocks)


def cell_as_text(spec: Questionnaire, cell: str) -> str:
    """A cell as it was typed, or a chat as one paragraph for each turn."""
    return "\n\n".join(f"{capfirst(turn.role)}: {turn.content}" for turn in turns_in(spec, cell)) or cell


def excerpt_of(spec: Questionnaire, text: str, characters: int) -> str:
    """The start of an item's text. A chat's starts after its system turns, which most items share."""
    turns = turns_in(spec, text)
    spoken = [turn for turn in turns if turn.role.casefold() != "system"] or turns
    readable = " ".join(f"{capfirst(turn.role)}: {turn.content}" for turn in spoken) or text
    return Truncator(readable).chars(characters)
