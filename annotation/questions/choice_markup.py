"""Writes the HTML of a group of radio buttons or tick boxes.

A page can hold hundreds of options, over which Django's templates take ten times as long. Escape every value.
"""

from functools import lru_cache
from html import escape

from django.template.loader import render_to_string
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotation.questions.choice_layout import layout_classes
from annotation.questions.controls import Control, OptionInput


def fieldset_html(control: Control) -> str:
    html_id = escape(control.html_id)
    css_class = "question invalid" if control.error else "question"
    optional = f' <span class="hint">{escape(_("(optional)"))}</span>' if control.optional else ""
    described_by = help_text = ""
    if control.hint or control.error:
        described_by = f' aria-describedby="{html_id}-help"'
        help_text = help_html(control.html_id, control.hint, control.error, get_language())
    return (
        f'<fieldset id="{html_id}" class="{css_class}"{described_by}>\n'
        f"<legend>{escape(control.text)}{optional}</legend>\n"
        f"{help_text}\n"
        f'<div class="options {escape(control.css_class)} {layout_classes(control)}">\n{options_html(control)}</div>\n'
        "</fieldset>\n"
    )


@lru_cache(maxsize=512)
def help_html(html_id: str, hint: str, error: str, language: str) -> str:
    """`language` must be the active one. It only keys the cache."""
    return render_to_string("questions/help.html", {"field": {"html_id": html_id, "hint": hint, "error": error}})


def options_html(control: Control) -> str:
    name = escape(control.name)
    input_type = "checkbox" if control.none_choice else "radio"
    rows = []
    for option in control.choices:
        label = label_html(input_type, name, option.value, option.label, option.hint, option.checked)
        set_apart = ' class="none"' if option.value in control.off_scale else ""
        rows.append(f"<div{set_apart}>{label}{follow_up_html(name, option) if option.follow_up else ''}</div>\n")
    none = control.none_choice
    if none:
        label = label_html(input_type, name, none.value, none.label, none.hint, none.checked, is_exclusive=True)
        rows.append(f'<div class="none">{label}</div>\n')
    return "".join(rows)


@lru_cache(maxsize=512)  # most options read the same under every item
def label_html(
    input_type: str, escaped_name: str, value: str, label: str, hint: str, is_checked: bool, is_exclusive: bool = False
) -> str:
    exclusive = " data-exclusive" if is_exclusive else ""
    checked = " checked" if is_checked else ""
    hint_html = f" <small>{escape(hint)}</small>" if hint else ""
    return (
        f'<label class="option"><input type="{input_type}" name="{escaped_name}" value="{escape(value)}"'
        f"{exclusive}{checked}><span>{escape(label)}{hint_html}</span></label>"
    )


def follow_up_html(escaped_name: str, option: OptionInput) -> str:
    if option.follow_up is None:
        return ""
    shown_if = f"{escaped_name}={escape(option.value)}"
    return f'\n<div class="follow-up" data-shown-if="{shown_if}">{fieldset_html(option.follow_up)}</div>'
