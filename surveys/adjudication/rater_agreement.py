"""How often each rater agrees with the others. It reads their own answers alone, and excludes nobody."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from annotation.models import Study
from annotation.questions.question import Question
from annotation.questions.variables import NumberVariable, Variable
from annotation.respondents.queries import people
from surveys.adjudication.disputes import SheetsByRater, decidable_questions, sheets_by_item


@dataclass
class MeanOverPairs:
    """A mean over pairs of answers: one rater's and another's, to one question about one item."""

    total: float = 0
    pairs: float = 0

    @property
    def value(self) -> float | None:
        return self.total / self.pairs if self.pairs else None

    def add(self, total: float, pairs: float) -> None:
        self.total += total
        self.pairs += pairs


@dataclass
class RaterAgreement:
    respondent_id: int | None = None  # None for all raters together
    label: str = ""
    shared_items: int = 0  # that someone else rated too
    same: MeanOverPairs = field(default_factory=MeanOverPairs)  # the share of pairs that are the same
    gap: MeanOverPairs = field(default_factory=MeanOverPairs)  # between two numbers, as a share of their range


def agreement_of_raters(study: Study) -> list[RaterAgreement]:
    """One for each included person who shares an item with another, in the order in which they joined."""
    raters: defaultdict[int, RaterAgreement] = defaultdict(RaterAgreement)
    questions = decidable_questions(study)
    for _, sheets in sheets_by_item(study):
        if len(sheets) > 1:
            for respondent_id in sheets:
                raters[respondent_id].shared_items += 1
            for question in questions:
                add_question(raters, question, sheets)
    labels = dict(people(study).values_list("pk", "label"))
    for respondent_id, rater in raters.items():
        rater.respondent_id, rater.label = respondent_id, labels.get(respondent_id, "")
    return [raters[respondent_id] for respondent_id in sorted(raters)]


def add_question(raters: dict[int, RaterAgreement], question: Question, sheets: SheetsByRater) -> None:
    weight = 1 / len(question.variables)  # so that a question of ten tick boxes counts no more than a choice
    for variable in question.variables:
        for respondent_id, total, others in compare_with_others(variable, sheets):
            rater = raters[respondent_id]
            mean = rater.gap if isinstance(variable, NumberVariable) else rater.same
            mean.add(total * weight, others * weight)


def compare_with_others(variable: Variable, sheets: SheetsByRater) -> Iterator[tuple[int, float, int]]:
    """For each rater who answered: their id, the sum of `score_of` over the others' answers, and how many those are."""
    values = {rater: value for rater, answers in sheets.items() if (value := answers.get(variable.key)) is not None}
    counts, score = Counter(values.values()), score_of(variable)
    totals = {
        value: sum(count * score(value, other) for other, count in counts.items()) - score(value, value)
        for value in counts
    }
    for rater, value in values.items():
        yield rater, totals[value], len(values) - 1


def score_of(variable: Variable) -> Callable[[str, str], float]:
    """What a pair of answers adds. Two numbers are seldom the same, so they add their gap."""
    if isinstance(variable, NumberVariable):
        span = float(variable.maximum - variable.minimum)
        return lambda one, other: abs(float(one) - float(other)) / span
    return lambda one, other: one == other


def all_together(raters: list[RaterAgreement]) -> RaterAgreement:
    together = RaterAgreement()
    for rater in raters:
        together.same.add(rater.same.total, rater.same.pairs)
        together.gap.add(rater.gap.total, rater.gap.pairs)
    return together
