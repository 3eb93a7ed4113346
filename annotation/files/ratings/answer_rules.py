"""What a file's answers must fit beyond their own cell: their item's options, and the rest of their response."""

from collections.abc import Iterator, Mapping, Sequence

from annotation.errors import BystanderError, quote
from annotation.files.ratings.ratings_file import RatingKey, RatingsFile
from annotation.files.tables.reading import MAX_FAULTS, Table
from annotation.questions.question import Question
from annotation.questions.variables import Answers, Variable

ItemCells = Mapping[str, Mapping[str, str]]  # each item's columns, by its id


class OwnOptions:
    """Gives a variable the options of the item that an answer is about."""

    def __init__(self, questions: Sequence[Question], items: ItemCells | None) -> None:
        self._questions = {question.key: question for question in questions if question.options_from}
        self._items = items
        self._variables: dict[tuple[str, str], Variable] = {}  # by key and cell

    def __contains__(self, key: str) -> bool:
        return key in self._questions

    def question(self, key: str, item: str) -> Question:
        return self._questions[key].for_item(self._cells_of(key, item))

    def variable(self, key: str, item: str) -> Variable:
        listed = key, self._cells_of(key, item)[self._questions[key].options_from]
        if listed not in self._variables:
            self._variables[listed] = self.question(key, item).variables[0]
        return self._variables[listed]

    def _cells_of(self, key: str, item: str) -> Mapping[str, str]:
        if self._items is None:
            raise BystanderError(
                f"The question {quote(key)} takes its options from each item, so its answers cannot be read without "
                "the items. At a terminal, --items names their file."
            )
        if item not in self._items:
            raise ValueError(f"the items have no {quote(item)}, so its options are not known")
        return self._items[item]


class ResponseRules:
    """Checks each whole response once a file has been read, since its answers may be on any rows."""

    def __init__(self, questions: Sequence[Question], demographics: Sequence[Question] = ()) -> None:
        self._questions = [question for question in questions if needs_checking(question)]
        self._demographics = [question for question in demographics if needs_checking(question)]
        self._watched = {variable.key: question.key for question in self._questions for variable in question.variables}
        self._watched |= {question.key: question.key for question in self._questions}
        self._lines: dict[tuple[RatingKey, str], int] = {}

    def note_line(self, line: int, key: RatingKey, name: str) -> None:
        """Remembers where an answer stands, in a layout that gives a response more than one row."""
        if name in self._watched:
            self._lines[key, self._watched[name]] = line

    def check(self, file: RatingsFile, table: Table) -> None:
        """Leaves the faults in `table`. If it has any already, answers are missing and these would echo them."""
        if table.faults or not (self._questions or self._demographics):
            return
        people_seen: set[str] = set()
        for line, key, answers in file.located():
            label, item, _ = key
            for question, fault in faults_in_response(self._questions, answers):
                message = f"In the answers of {quote(label)} on item {quote(item)}, {fault}."
                table.fault(self._lines.get((key, question.key), line), message)
            if label not in people_seen:
                people_seen.add(label)
                for _, fault in faults_in_response(self._demographics, file.sources[label].demographics or {}):
                    table.fault(line, f"In the demographics of {quote(label)}, {fault}.")
            if len(table.faults) >= MAX_FAULTS:
                return
        file.expect_blanks([question for question in self._questions if question.show_if and question.optional])


def needs_checking(question: Question) -> bool:
    return bool(question.show_if) or question.is_one_answer


def faults_in_response(questions: Sequence[Question], answers: Answers) -> Iterator[tuple[Question, str]]:
    for question in questions:
        if not question.is_answered_in(answers):
            continue
        unmet = next((condition for condition in question.show_if if not condition.is_met(answers)), None)
        if unmet:
            is_answered = any(answers.get(key) is not None for key, _ in unmet.stored)
            cause = "has another answer" if is_answered else "has no answer"
            rule = f"it is shown only if {unmet}, and {quote(unmet.key)} {cause}"
            yield question, f"{quote(question.key)} cannot have been asked: {rule}"
        elif question.fault_in(answers):
            yield question, f"{quote(question.key)} cannot be read: {question.fault_in(answers)}"
