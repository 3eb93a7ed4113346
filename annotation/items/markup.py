"""An item as HTML, for every page that shows one. `static/items.css` has its styles."""

from collections.abc import Callable, Sequence

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy

from annotation.items.chats import ChatTurn
from annotation.items.content import ItemCells, image_description, image_name, sides_of, turns_in
from annotation.items.markdown import as_typed_html, is_too_dense, markdown_html
from annotation.spec import Questionnaire
from annotation.studies.text_direction import direction_of

Render = Callable[[str], SafeString]

SPEAKERS = {
    "user": gettext_lazy("User"),
    "assistant": gettext_lazy("Assistant"),
    "system": gettext_lazy("System"),
    "tool": gettext_lazy("Tool"),
}


def item_html(
    spec: Questionnaire,
    item: ItemCells,
    *,
    language: str = "en",
    sides: Sequence[str] | None = None,
    image_url: str = "",
    names_sides: bool = False,
) -> SafeString:
    """An item's text, image and pair. With no `image_url`, the image's description stands in for it.

    Only `names_sides` puts the pair's columns in the page, so a rater's must never ask for it.
    """
    parts = [cell_html(spec, item.text, language)]
    if image_name(spec, item):
        parts.append(image_html(image_url, image_description(spec, item)))
    if spec.pair:
        parts.append(pair_html(spec, item, language, sides or spec.pair, names_sides))
    return SafeString("".join(parts))


def image_html(url: str, description: str) -> SafeString:
    if url:
        return format_html('<img class="picture" src="{}" alt="{}">', url, description)
    return format_html('<p class="described" dir="auto">[{}]</p>', description)


def pair_html(
    spec: Questionnaire, item: ItemCells, language: str, sides: Sequence[str], names_sides: bool
) -> SafeString:
    side = '<div class="side" role="group" aria-label="{0}"><p class="side-name">{0}</p>{1}</div>'
    shown = []
    for (name, cell), column in zip(sides_of(spec, item, sides), sides, strict=True):
        shown.append((f"{name}: {column}" if names_sides else name, cell_html(spec, cell, language)))
    return format_html('<div class="pair">{}</div>', format_html_join("", side, shown))


def cell_html(spec: Questionnaire, cell: str, language: str) -> SafeString:
    if spec.item_format == "text":
        return format_html('<p class="as-typed" dir="{}">{}</p>', direction_of(cell, language), cell)
    turns = turns_in(spec, cell)
    return chat_html(turns, language) if turns else prose_html(cell, language, markdown_html)


def chat_html(turns: Sequence[ChatTurn], language: str) -> SafeString:
    render: Render = as_typed_html if is_too_dense(turn.content for turn in turns) else markdown_html
    shown = "".join(turn_html(turn, language, render) for turn in turns)
    return format_html('<div class="chat">{}</div>', SafeString(shown))


def turn_html(turn: ChatTurn, language: str, render: Render) -> SafeString:
    role = turn.role.casefold()
    kind, speaker = (role, SPEAKERS[role]) if role in SPEAKERS else ("other", capfirst(turn.role))
    turn_markup = '<div class="turn by-{}"><p class="speaker"><bdi>{}</bdi></p>{}</div>'
    return format_html(turn_markup, kind, speaker, prose_html(turn.content, language, render))


def prose_html(text: str, language: str, render: Render) -> SafeString:
    return format_html('<div class="rich" dir="{}">{}</div>', direction_of(text, language), render(text))
