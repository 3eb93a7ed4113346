"""A gold item. Its evidence is the rater's answers to it, which stay out of the ratings."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from annotation.checks.right_answers import SomeNames, faults_in_accepted
from annotation.errors import quote, suggest
from annotation.questions.instrument import Instrument
from annotation.questions.variables import Answers
from annotation.spec.check_evidence import RaterRecord, SentPage, StudyOutline
from annotation.spec.checks import CHECK_TYPES, NOT_ANSWERED, BaseCheck, ExtraItem, Finding, KeyFault
from annotation.spec.parts import Text


@CHECK_TYPES.register("gold")
class GoldCheck(BaseCheck):
    """One more item, which looks like the others and whose right answers are known."""

    type: Literal["gold"]
    text: Text
    columns: dict[str, str] = {}
    expect: Annotated[dict[str, SomeNames], Field(min_length=1)]  # the values that pass, by variable key

    judging_keys = ("expect",)

    def describe(self) -> str:
        return f"missed the known answers of the item “{self.key}”"

    def examine(self, rater: RaterRecord) -> Finding:
        answers = rater.evidence.get(self.key)
        if answers is None:
            return NOT_ANSWERED
        misses = []
        for key, accepted in self.expect.items():
            given = answers.get(key)
            if given not in accepted:
                misses.append(f"answered {quote(given or '')} to {key}, expected {' or '.join(map(quote, accepted))}")
        return Finding(not misses, "; ".join(misses) or "gave the known answers")

    def faults(self, study: StudyOutline) -> Iterator[KeyFault]:
        variables = Instrument(study.questions).variables
        for key, accepted in self.expect.items():
            if key not in variables or not variables[key].has_options:
                yield "expect", f"there is no variable {quote(key)} with options.{suggest(key, variables)}"
                continue
            for fault in faults_in_accepted(accepted, variables[key].values):
                yield "expect", fault
        for name in sorted(set(study.piped_columns) - set(self.extra_item.columns)):
            yield "columns", f"needs {quote(name)}, which the questions pipe in."

    @property
    def extra_item(self) -> ExtraItem:
        return ExtraItem(self.text, {name.casefold(): cell for name, cell in self.columns.items()})

    def evidence_from_page(self, page: SentPage, earlier: Answers | None) -> Answers | None:
        if self.key not in page.shown:
            return None
        return {key: page.answers[key] for key in page.item_variables}

    def answers_in(self, evidence: Answers, attempt: int) -> Answers:
        return dict(evidence)
