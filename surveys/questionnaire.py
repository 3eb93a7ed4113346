"""Everything that a rater can be shown, as one file to print or to send to an ethics board."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO

from django.conf import settings
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Length
from django.template.loader import render_to_string
from django.utils import translation

from annotation.items.content import is_plain
from annotation.items.images.storing import image_of
from annotation.links import site_url
from annotation.models import Item, Study
from annotation.studies.texts import shown_columns
from surveys.flow.consent import consent_form
from surveys.flow.forms import PageForm
from surveys.flow.own_questions import has_random_sides
from surveys.flow.pages import Kind, checks_asked_on, gold_item, sections_of

PART_CHARACTERS = 2_000_000
ROW_CHARACTERS = 100  # what an item costs apart from its words
IMAGE_PIXELS, IMAGE_CHARACTERS = 480, 40_000  # the longer side of an image here, and about what that costs


@dataclass
class QuestionnairePart:
    """A run of items that is small enough for a browser to open."""

    number: int
    positions: range


def parts_of(study: Study) -> list[QuestionnairePart]:
    """Split the items into one or more parts. They are measured in the database, so no item's text is fetched."""
    languages = len(study.spec.languages)
    row_characters = ROW_CHARACTERS + (IMAGE_CHARACTERS if study.spec.image else 0)
    size = (Length("text") + row_characters) * languages + Length(Cast("columns", TextField()))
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
    stylesheets = ["bystander.css"] if is_plain(study.spec) else ["bystander.css", "items.css"]
    context = {
        "study": study,
        "part": part,
        "parts": parts,
        "site": site_url(),
        "has_random_sides": has_random_sides(study),
        "stylesheet": "".join((settings.ASSETS_DIR / "static" / name).read_text("utf-8") for name in stylesheets),
        "versions": [render_version(study.in_language(language), items.all()) for language in study.spec.languages],
    }
    return render_to_string("questionnaire/whole.html", context)


def small_image_url(study: Study, item: Item) -> str:
    """An item's image, made small and held in its own address, since the file is read away from this site."""
    image = image_of(study, item)
    if image is None:
        return ""
    from PIL import Image  # a web worker loads it only for this

    content, *_ = image
    picture = Image.open(BytesIO(content)).convert("RGBA")
    picture.thumbnail((IMAGE_PIXELS, IMAGE_PIXELS))
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    small = BytesIO()
    on_white.convert("RGB").save(small, "JPEG")
    return f"data:image/jpeg;base64,{b64encode(small.getvalue()).decode()}"


def render_version(study: Study, fielded: Iterable[Item] | None = None) -> str:
    """Render everything that a rater can see in one language."""
    piped = {name: f"[{name}]" for name in (*shown_columns(study.spec), "id", "scenario")}
    columns = [name for name in shown_columns(study.spec)[1:] if name not in study.spec.pair]  # the item shows its pair
    if fielded is None:
        fielded = fielded_items(study)
    items = [item.in_language(study.language) for item in fielded]
    items += [gold_item(check) for check in study.spec.checks if check.extra_item]
    rows = []
    for item in items:
        rows.append((item, small_image_url(study, item), [item.columns[name] for name in columns]))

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
