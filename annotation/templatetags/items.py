"""The tag behind `parts/item.html`, which lists what it reads from the context."""

from django import template
from django.template import Context
from django.utils.html import escape
from django.utils.safestring import SafeString

from annotation.items.content import excerpt_of, is_plain
from annotation.items.images.serving import members_image_url
from annotation.items.markup import item_html

register = template.Library()
register.filter("has_plain_items", lambda study: is_plain(study.spec))


@register.simple_tag(takes_context=True)
def show_item(context: Context) -> SafeString:
    """It reads the context itself, since a template is slow to find that a name is missing."""
    item = context["item"]
    study = context.get("study") or item.study
    spec = study.spec
    if context.get("excerpt"):
        return escape(excerpt_of(spec, item.text, context["excerpt"]))
    classes = " quoted" if context.get("is_quoted") else ""
    attributes = ' tabindex="0"' if context.get("scrolls") else ""
    if is_plain(spec):
        element = context.get("element") or "p"
        direction = f' dir="{escape(context["direction"])}"' if context.get("direction") else ""
        start = f'<{element} class="as-typed{classes}"{direction}{attributes}>'
        return SafeString(f"{start}{escape(item.text)}</{element}>")
    element = context.get("element") or "div"
    parts = item_html(
        spec,
        item,
        language=study.language,
        sides=context.get("sides"),
        image_url=context.get("image_url") or members_image_url(study, item),
        names_sides=bool(context.get("names_sides")),
    )
    return SafeString(f'<{element} class="item-parts{classes}"{attributes}>{parts}</{element}>')
