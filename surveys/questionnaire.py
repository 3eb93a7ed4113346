"""Everything that a rater can be shown, as one file to print or to send to an ethics board."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Length
from django.template.loader import render_to_string
from django.utils import translation

from annotation.links import site_url
from annotation.models import Item, Study
from annotation.studies.texts import shown_columns
from surveys.flow.consent import consent_form
from surveys.flow.forms import PageForm
from surveys.flow.pages import Kind, checks_asked_on, gold_item, sections_of

PART_CHARACTERS = 2_000_000
ROW_CHARACTERS = 100  # what an item costs apart from its words


@dataclass
class QuestionnairePart:
    """A run of items that is small enough for a browser to open."""

    number: int
    positions: range


def parts_of(study: Study) -> list[QuestionnairePart]:
    """Split the items into one or more parts. They are measured in the database, so no item's text is fetched."""
    languages = len(study.spec.languages)
    size = (Length("text") + ROW_CHARACTERS) * languages + Length(Cast("columns", TextField()))
    parts, room = [QuestionnairePart(1, range(0))], PART_CHARACTERS
    for position, characters in fielded_items(study).values_list("position", size).iterator():
        if characters > room and parts[-1].positions:
            parts.append(QuestionnairePart(len(parts) + 1, range(position, position)))
            room = PART_CHARACTERS
        parts[-1].positions = range(parts[-1].positions.start, position + 1)
        room -= characters
    return parts


def fielded_items(study: Study) -> QuerySet[Item]:
    return study.items.filter(is_retired=False).order_by("position")


def questionnaire_html(
    study: Study, part: QuestionnairePart | None = None, parts: Sequence[QuestionnairePart] = ()
) -> str:
    """Render the questionnaire with every item, or with those of one of its `parts`."""
    items = fielded_items(study)
    if part:
        items = items.filter(position__gte=part.positions.start, position__lt=part.positions.stop)
    context = {
        "study": study,
        "part": part,
        "parts": parts,
        "site": site_url(),
        "stylesheet": (settings.ASSETS_DIR / "static" / "bystander.css").read_text(encoding="utf-8"),
        "versions": [render_version(study.in_language(language), items.all()) for language in study.spec.languages],
    }
    return render_to_string("questionnaire/whole.html", context)


def render_version(study: Study, fielded: Iterable[Item] | None = None) -> str:
    """Render everything that a rater can see in one language."""
    columns = shown_columns(study.spec)[1:]
    piped = {name: f"[{name}]" for name in (*columns, "id", "text", "scenario")}
    if fielded is None:
        fielded = fielded_items(study)
    items = [item.in_language(study.language) for item in fielded]
    items += [gold_item(check) for check in study.spec.checks if check.extra_item]
    rows = []
    for item in items:
        rows.append((item, [item.columns[name] for name in columns]))

    def form(kind: Kind) -> PageForm:
        check_keys = tuple(check.key for check in checks_asked_on(study, kind))
        return PageForm(sections_of(study, kind, check_keys), piped)

    with translation.override(study.language):
        context = {
            "study": study,
            "consent": consent_form(),
            "screener": form("screener"),
            "comprehension": form("instructions"),
            "questions": form("item"),
            "demographics": form("demographics"),
            "columns": columns,
            "items": rows,
        }
        return render_to_string("questionnaire/version.html", context)
