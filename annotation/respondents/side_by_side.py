"""What people and each model said about one item, question by question."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import fmean, median

from annotation.errors import counted
from annotation.models import Item, Respondent, Study
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.spelling import plain_number
from annotation.questions.variables import Answers, RankVariable, VariableKind
from annotation.respondents.queries import included_responses

TEXTS_SHOWN = 20
NO_ANSWER = "No answer."


@dataclass
class SourceTally:
    """Counts the answers of one source: a cohort of people, or a model."""

    name: str
    sheets: int = 0
    counts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, answers: Answers) -> None:
        self.sheets += 1
        for key, value in answers.items():
            if value is not None:
                self.counts[key][value] += 1


@dataclass(frozen=True)
class Share:
    count: int
    total: int


@dataclass(frozen=True)
class Comparison:
    """One question's answers in each source: `rows` of options with their shares or else lines of `texts`."""

    text: str
    rows: list[tuple[str, list[Share]]]
    texts: list[tuple[str, list[str], int]]  # with how many more there are


def sources_of(study: Study, item: Item) -> list[SourceTally]:
    """Each source's answers to an item, people first, from one query."""
    people = "Simulated raters" if study.is_simulation else "People"
    sources: dict[tuple[bool, str], SourceTally] = {}
    responses = included_responses(study).filter(item=item, respondent__has_left=False)
    rows = responses.values_list("respondent__kind", "respondent__label", "respondent__cohort", "answers")
    for kind, label, cohort, answers in rows.iterator():
        is_model = kind == Respondent.Kind.MODEL
        group = f"{people} ({cohort})" if cohort else people
        name = label if is_model else group
        sources.setdefault((is_model, name), SourceTally(name)).add(answers)
    return [sources[key] for key in sorted(sources)]


def compare(question: Question, item: Item, sources: list[SourceTally]) -> Comparison:
    piped = item.piped_values
    text, question = fill(question.text, piped), question.for_item(piped)
    if question.variable_kind in SUMMARIES:
        summarise = SUMMARIES[question.variable_kind]
        return Comparison(text, [], [(one.name, summarise(question, one, piped) or [NO_ANSWER], 0) for one in sources])
    if not question.is_multiple_choice:
        return Comparison(text, [], [listed_answers(question, source) for source in sources])
    rows = []
    for option in question.options:
        [(key, values)] = question.values_choosing([option.value]).items()
        rows.append((option.caption_for(piped), [share_of(values, source.counts[key]) for source in sources]))
    return Comparison(text, rows, [])


def share_of(values: list[str], counts: Counter[str]) -> Share:
    return Share(sum(counts[value] for value in values), counts.total())


def listed_answers(question: Question, source: SourceTally) -> tuple[str, list[str], int]:
    """The source's name, its first answers, and how many more it gave."""
    texts: list[str] = []
    for variable in question.variables:
        texts += source.counts[variable.key].elements()
    return source.name, texts[:TEXTS_SHOWN], len(texts[TEXTS_SHOWN:])


def number_summary(question: Question, source: SourceTally, piped: Mapping[str, str]) -> list[str]:
    given = sorted(source.counts[question.key].elements(), key=float)
    if not given:
        return []
    numbers = list(map(float, given))
    mean, middle = (plain_number(round(figure, 2 + decimals_in(given))) for figure in (fmean(numbers), median(numbers)))
    return [f"Mean {mean}, median {middle}", f"{counted(len(given), 'answer')}, from {given[0]} to {given[-1]}"]


def decimals_in(numbers: list[str]) -> int:
    return max(len(number.partition(".")[2]) for number in numbers)


def ranking_summary(question: Question, source: SourceTally, piped: Mapping[str, str]) -> list[str]:
    """A line for each option, from the best mean rank to the worst."""
    lines = []
    for variable in question.variables:
        counts = source.counts[variable.key]
        if counts and isinstance(variable, RankVariable):
            mean = fmean(map(int, counts.elements()))
            firsts = f"first in {counts['1']:,} of {counts.total():,}"
            lines.append((mean, f"{variable.ranked.caption_for(piped)}: mean rank {mean:.1f}, {firsts}"))
    return [line for _, line in sorted(lines)]


SUMMARIES: dict[str, Callable[[Question, SourceTally, Mapping[str, str]], list[str]]] = {
    VariableKind.NUMBER: number_summary,
    VariableKind.RANK: ranking_summary,
}
