"""What people and each model said about one item, question by question."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from annotation.models import Item, Respondent, Study
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.variables import NOT_PICKED, Answers
from annotation.respondents.queries import included_responses

TEXTS_SHOWN = 20


@dataclass
class Source:
    """A cohort of people, or a model."""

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
    """`rows` has each option with its share in each source. A typed question has `texts` by source instead."""

    text: str
    rows: list[tuple[str, list[Share]]]
    texts: list[tuple[str, list[str], int]]  # with how many more there are


def sources_of(study: Study, item: Item) -> list[Source]:
    """People first, from one query."""
    people = "Simulated raters" if study.is_simulation else "People"
    sources: dict[tuple[bool, str], Source] = {}
    responses = included_responses(study).filter(item=item, respondent__has_left=False)
    rows = responses.values_list("respondent__kind", "respondent__label", "respondent__cohort", "answers")
    for kind, label, cohort, answers in rows.iterator():
        is_model = kind == Respondent.Kind.MODEL
        name = label if is_model else f"{people} ({cohort})" if cohort else people
        sources.setdefault((is_model, name), Source(name)).add(answers)
    return [sources[key] for key in sorted(sources)]


def compare(question: Question, item: Item, sources: list[Source]) -> Comparison:
    piped = item.piped_values
    text = fill(question.text, piped)
    if not question.options:
        typed = [(source.name, list(source.counts[question.key].elements())) for source in sources]
        return Comparison(text, [], [(name, texts[:TEXTS_SHOWN], len(texts[TEXTS_SHOWN:])) for name, texts in typed])
    rows = []
    for option in question.options:
        key = f"{question.key}.{option.value}" if question.takes_picks else question.key
        counts = [source.counts[key] for source in sources]
        chosen = [c.total() - c[NOT_PICKED.value] if question.takes_picks else c[option.value] for c in counts]
        rows.append((option.caption_for(piped), [Share(n, c.total()) for n, c in zip(chosen, counts, strict=True)]))
    return Comparison(text, rows, [])
