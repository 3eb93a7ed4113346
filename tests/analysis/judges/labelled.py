"""Small made-up studies with right answers."""

from random import Random

from analysis.data.dataset import Dataset
from analysis.report.building import Report
from annotation.files.study_file.items import ItemRow
from annotation.respondents.ratings import Rating
from annotation.spec import Questionnaire

TONE = {"key": "tone", "type": "choice", "label": "Tone", "text": "?", "options": ["polite", "rude"]}
BETTER = {"key": "better", "type": "preference", "text": "Which is better?", "tie": True}
OPPOSITE = {"polite": "rude", "rude": "polite"}


def labels(count, share_polite=0.6):
    polite = round(count * share_polite)
    answers = ["polite"] * polite + ["rude"] * (count - polite)
    Random(0).shuffle(answers)
    return answers


def flipped(answers, every):
    return [OPPOSITE[answer] if number % every == 0 else answer for number, answer in enumerate(answers)]


def rated(name, answers, *, key="tone", kind="human", sample=0):
    """Item i gets answers[i], unless that is None."""
    given = [(f"i{item}", answer) for item, answer in enumerate(answers) if answer is not None]
    return [Rating(name, kind, item, "", sample, {key: answer}) for item, answer in given]


def judged(name, answers, **keys):
    return rated(name, answers, kind="model", **keys)


def dataset_of(ratings, questions=(TONE,), *, items=(), references=None, **keys):
    spec = Questionnaire.model_validate({"questions": list(questions), **keys})
    return Dataset(spec, ratings, items=items, references=references)


def report_of(ratings, *arguments, **keys):
    return Report("Judges", dataset_of(ratings, *arguments, **keys), is_simulation=False)


def pair_items(count):
    """The new reply is the longer on even items, and the old one on odd ones."""
    texts = [{"old": "short", "new": "rather longer"}, {"old": "rather longer", "new": "short"}]
    return [ItemRow(f"i{item}", f"Question {item}", "", texts[item % 2]) for item in range(count)]


def preferred(name, kind, choose, count, samples=1):
    """`choose` takes the item's number and the sides. They alternate over items and over samples."""
    ratings = []
    for item in range(count):
        for sample in range(samples):
            sides = ["old", "new"] if (item // 2 + sample) % 2 == 0 else ["new", "old"]
            answers = {"better": choose(item, sides)}
            ratings.append(Rating(name, kind, f"i{item}", "", sample, answers, option_order={"better": sides}))
    return ratings


def longer(item, sides):
    return "old" if item % 2 else "new"


def pair_dataset(ratings, count):
    return dataset_of(ratings, [BETTER], items=pair_items(count), pair=["old", "new"])
