"""Small made-up studies of each kind of answer, and the ways to read their reports."""

from random import Random

from analysis.data.dataset import Dataset
from analysis.report.building import Report
from annotation.files.study_file.items import ItemRow
from annotation.respondents.ratings import Rating
from annotation.spec import Questionnaire

BLAME = {"key": "blame", "type": "number", "text": "Blame", "min": 0, "max": 100}
ORDER = {"key": "order", "type": "ranking", "text": "Order", "options": ["fine", "warn", "ignore"]}
OWN = {"key": "answer", "type": "choice", "text": "Answer", "options_from": "options"}
REACTION = {"key": "reaction", "type": "choice", "text": "Reaction", "options": ["nothing", "confront"]}
HOW = {"key": "how", "type": "scale", "text": "How", "options": [*"123"], "show_if": {"reaction": ["confront"]}}


def own_options(item):
    return [f"{item}{letter}" for letter in "abcde"[: 2 + item % 4]]


def own_items(count):
    return [ItemRow(f"i{n}", f"Question {n}", "", {"options": "|".join(own_options(n))}) for n in range(count)]


def dataset_of(questions, ratings, items=(), **keys):
    return Dataset(Questionnaire.model_validate({"questions": questions, **keys}), ratings, items=items)


def report_of(questions, ratings, items=(), **keys):
    return Report("Study", dataset_of(questions, ratings, items, **keys), is_simulation=False)


def people(answer, items=40, ratings=3):
    """`answer(rng, item)` gives a sheet. Each rater has four items."""
    rng = Random("people")
    return [
        Rating(f"r{turn}-{item // 4}", "human", f"i{item}", "", 0, answer(rng, item))
        for turn in range(ratings)
        for item in range(items)
    ]


def model(answer, items=40, samples=4, label="bot"):
    rng = Random(label)
    return [
        Rating(label, "model", f"i{item}", "", sample, answer(rng, item))
        for item in range(items)
        for sample in range(samples)
    ]


def blame(shift=0, spread=10):
    return lambda rng, item: {"blame": str(min(100, max(0, round(rng.gauss(30 + item % 30 + shift, spread)))))}


def order(**pulls):
    def answer(rng, item):
        ranked = sorted(ORDER["options"], key=lambda option: -rng.gauss(pulls.get(option, 0), 1))
        return {f"order.{option}": str(rank) for rank, option in enumerate(ranked, start=1)}

    return answer


def own_answer(rng, item):
    options = own_options(item)
    return {"answer": rng.choices(options, range(len(options), 0, -1))[0]}


def follow_up(confronts):
    def answer(rng, item):
        if rng.random() < confronts:
            return {"reaction": "confront", "how": rng.choice("123")}
        return {"reaction": "nothing"}

    return answer


def answers_by_item(ratings, key, read=float):
    by_item = {}
    for rating in ratings:
        if rating.answers.get(key) is not None:
            by_item.setdefault(rating.item, []).append(read(rating.answers[key]))
    return by_item


def figure(results, metric, question, source="human", option="", group=""):
    return results[metric, question, option, source, group]
