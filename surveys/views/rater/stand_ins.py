"""Lets items share their rendered questions when they differ only in a word that is piped in, such as a name.

The questions are rendered with a stand-in of the word's length, so that their layout is the same, and the word then
takes its place. Only their wording gets a stand-in: whatever reads an item's column itself still gets the real cell.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from annotation.questions.choice_layout import letters_in
from annotation.questions.instrument import Section, questions_in
from annotation.questions.placeholders import fill_one, placeholders
from annotation.questions.question import Question

StandIns = tuple[tuple[str, str], ...]  # each column's name, and what stands in for its cell

MARKS = [chr(code) for code in range(0xFDD0, 0xFDF0)]  # Unicode sets these aside for a program's own use
LONGEST_WORD = 20


def names_piped_into(sections: Sequence[Section]) -> list[str]:
    return sorted({name for question in questions_in(sections) for name in placeholders(question.text)})


def stand_ins_for(names: Iterable[str], piped: Mapping[str, str]) -> StandIns:
    """One for each of these columns whose cell is a plain word, which needs no escaping."""
    words = [(name, piped[name]) for name in names if is_plain_word(piped[name])]
    return tuple((name, mark * len(word)) for (name, word), mark in zip(words, MARKS, strict=False))


def is_plain_word(cell: str) -> bool:
    return len(cell) <= LONGEST_WORD and cell.isalpha() and letters_in(cell) == len(cell)


def with_stand_ins(sections: Sequence[Section], stand_ins: StandIns) -> list[Section]:
    def marked(wording: str) -> str:
        for name, stand_in in stand_ins:
            wording = fill_one(wording, name, stand_in)
        return wording

    def reworded(question: Question) -> Question:
        options = [
            option.model_copy(update={"label": marked(option.label), "hint": marked(option.hint)})
            for option in question.options
        ]
        return replace(question, text=marked(question.text), hint=marked(question.hint), options=tuple(options))

    return [Section(marked(section.title), list(map(reworded, section.questions))) for section in sections]


def with_words(html: str, stand_ins: StandIns, piped: Mapping[str, str]) -> str:
    for name, stand_in in stand_ins:
        html = html.replace(stand_in, piped[name])
    return html
