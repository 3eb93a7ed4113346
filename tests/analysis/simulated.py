"""Small made-up studies for the report's tests."""

import re
from html import unescape
from random import Random

from analysis.data.dataset import Dataset
from annotation.respondents.ratings import Rating
from annotation.spec import Questionnaire

ACTIONS = ["nothing", "gossip", "confront"]
TIES = {"tie": {"close": "Friends", "far": "Strangers"}}
SPEC = {
    "questions": [
        {"key": "would", "type": "choice", "label": "Would", "text": "?", "options": ACTIONS, "for_each": TIES},
        {"key": "wrong", "type": "scale", "label": "Wrong", "text": "?", "options": ["1", "2", "3"]},
    ],
    "measures": [{"key": "steps_in", "phrase": "step in", "of": "would", "any_of": ["confront"]}],
    "headline": {"measures": ["steps_in"]},
    "claims": {"would": "expects {who} to {what}"},
}


def dataset_of(ratings, spec=SPEC, *, options=None, **keys):
    return Dataset(Questionnaire.model_validate(spec | keys), ratings, **options or {})


def sheet(rng, item, bias=0):
    """`bias` is added to the chance that strangers confront."""
    lean = Random(item).uniform(-0.1, 0.1)
    return {
        "would.close": rng.choices(ACTIONS, [0.3, 0.3 - lean, 0.4 + lean])[0],
        "would.far": rng.choices(ACTIONS, [0.65 - bias - lean, 0.2, 0.15 + bias + lean])[0],
        "wrong": rng.choice("123"),
    }


def people(items, seed=0, *, bias=0, cohort="", prefix="r"):
    """Three ratings an item, and three items a rater."""
    rng = Random(f"people {seed} {prefix}")
    return [
        Rating(f"{prefix}{turn}-{item // 3}", "human", f"i{item}", "", 0, sheet(rng, item, bias), cohort)
        for turn in range(3)
        for item in range(items)
    ]


def model(items, seed=0, *, bias=0, samples=3, label="bot"):
    rng = Random(f"{label} {seed}")
    return [
        Rating(label, "model", f"i{item}", "", sample, sheet(rng, item, bias))
        for item in range(items)
        for sample in range(samples)
    ]


def text_of(html, anchor):
    section = re.search(rf'id="{anchor}">(.*?)</section>', html, re.DOTALL)[1]
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", section)).split())
