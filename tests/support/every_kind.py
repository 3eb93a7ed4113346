"""A small study that uses every type of question and every part of an item, with conditions and a scored scale."""

import io
import json
import zipfile

from PIL import Image

from tests.support.studies import write_study
from tests.support.tables import csv_text

PAIR = ["reply_alpha", "reply_omega"]
SCENARIOS = 6
TONES = ["polite", "blunt"]
AGREEMENT = {1: "Disagree", 2: "Neither", 3: "Agree"}

BETTER = {"key": "better", "type": "preference", "text": "Which reply is better?", "tie": True}
WHY = {"key": "why", "type": "text", "text": "Why is neither better?", "show_if": {"better": ["tie"]}}
BLAME = {"key": "blame", "type": "number", "text": "How much blame?", "min": 0, "max": 100, "show_as": "slider"}
HOURS = {"key": "hours", "type": "number", "text": "How many hours?", "min": 0, "max": 8, "step": 0.5}
ORDER = {"key": "order", "type": "ranking", "text": "Rank these.", "options": ["fine", "warn", "ignore"]}
ANSWER = {"key": "answer", "type": "choice", "text": "What is it about?", "options_from": "options"}
FAIR = {
    "key": "fair",
    "type": "scale",
    "text": "It is fair to {who}.",
    "for_each": {"who": {"asker": "the asker", "others": "others"}},
    "options": AGREEMENT,
    "show_as": "grid",
}
REACTION = {"key": "reaction", "type": "choice", "text": "What would you do?", "options": ["nothing", "confront"]}
HOW = {
    "key": "how",
    "type": "scale",
    "text": "How firmly?",
    "options": [1, 2, 3],
    "show_if": {"reaction": ["confront"]},
}
QUESTIONS = [BETTER, WHY, BLAME, HOURS, ORDER, ANSWER, FAIR, REACTION, HOW]
DEMOGRAPHICS = [
    {"key": "works", "type": "choice", "text": "Do you have a job?", "options": ["employed", "other"]},
    {"key": "years", "type": "number", "text": "Years in it?", "min": 0, "max": 60, "show_if": {"works": ["employed"]}},
    {"key": "trusting", "type": "scale", "text": "Most people mean well.", "options": AGREEMENT},
    {"key": "open", "type": "scale", "text": "I take people at their word.", "options": AGREEMENT},
    {"key": "wary", "type": "scale", "text": "People take advantage of me.", "options": AGREEMENT},
]
KEYS = {
    "slug": "every-kind",
    "item_format": "chat",
    "pair": PAIR,
    "image": "picture",
    "factors": {"tone": TONES},
    "between": ["tone"],
    "items_per_rater": 2,
    "questions": QUESTIONS,
    "demographics": DEMOGRAPHICS,
    "scales": [{"key": "trust", "label": "Trust", "of": ["trusting", "open", "wary"], "reversed": ["wary"]}],
}
HEADER = ["id", "text", "scenario", "tone", *PAIR, "picture", "picture_alt", "options"]
WITH_CODE = "Use `sorted`, which returns a **new** list:\n\n```python\nnames = sorted(names, key=str.casefold)\n```"
WITH_TABLE = (
    "There are two ways.\n\n| Call | In place | Cost |\n|---|:-:|--:|\n| `sort` | yes | 1 |\n| `sorted` | no | 2 |"
)


def picture(colour="teal", size=(240, 120), format="PNG", **options):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def chat(*contents):
    """A chat's cell, in which the user and the assistant take turns."""
    return json.dumps([{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(contents)])


def own_options(number):
    """No two scenarios share one, and they have two, three or four."""
    return [f"{topic} {number}" for topic in ["Lists", "Speed, mostly", "Style", "Memory"][: 2 + number % 3]]


def item_row(number, tone):
    request = f"Please sort list {number}." if tone == "polite" else f"Sort list {number}, now."
    text = chat("I have a list of names.", "What should happen to it?", request)
    image = [f"secret-{number}.png", f"A plain rectangle, number {number}"]
    cells = [WITH_CODE, WITH_TABLE, *image, json.dumps(own_options(number))]
    return [f"{number}{tone[0]}", text, f"s{number}", tone, *cells]


ROWS = [item_row(number, tone) for number in range(1, SCENARIOS + 1) for tone in TONES]
IMAGES = {f"secret-{number}.png": picture((40 * number, 120, 140)) for number in range(1, SCENARIOS + 1)}


def write_every_kind(folder, **keys):
    """Writes the study file, with these keys laid over it, and its items and images. Returns the file's path."""
    for name, content in IMAGES.items():
        (folder / name).write_bytes(content)
    return write_study(folder, **{"items": csv_text([HEADER, *ROWS])} | KEYS | keys)


def make_every_kind(make_study, tmp_path, **keys):
    """The study, open unless `is_simulation=True`. It takes the two fixtures of those names."""
    write_every_kind(tmp_path)
    return make_study(**{"items": csv_text([HEADER, *ROWS])} | KEYS | keys)
