"""Puts a page's controls together: the rows of a grid in one table, and a question with `show_if` in a block."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from django.utils.translation import gettext as _

from annotation.questions.choice_layout import grid_class
from annotation.questions.conditions import DisplayCondition
from annotation.questions.controls import Control, PageControls
from annotation.questions.placeholders import fill
from annotation.questions.question import Question


@dataclass(frozen=True)
class DisplayRule:
    """A question's `show_if`, for each reader of the page."""

    shown_if: str  # one pick that it needs, as NAME=VALUE, for a program that fills in forms
    as_json: str  # for the script: the values of each field, any of which will do
    in_words: str  # for a rater who has no script


@dataclass(frozen=True)
class GridRow:
    heading: str
    control: Control
    rule: DisplayRule | None


def controls_of(questions: Sequence[Question], page: PageControls) -> list[Control]:
    controls = []
    for grid, members in groupby(questions, lambda question: question.family if question.is_in_grid else None):
        if grid:
            controls.append(grid_of(list(members), page))
        else:
            controls += [shown_only_if(question.show_if, question.control(page), page) for question in members]
    return controls


def grid_of(questions: Sequence[Question], page: PageControls) -> Control:
    """One control for all the rows. What they all depend on is said once, above them."""
    first = questions[0]
    shared = [one for one in first.show_if if all(one in question.show_if for question in questions)]
    rows = []
    for question in questions:
        assert question.turn
        own = [condition for condition in question.show_if if condition not in shared]
        rows.append(GridRow(fill(question.turn.wording, page.piped), question.control(page), rule_of(own, page)))
    top = rows[0].control
    grid = replace(
        top,
        html_id=f"{top.html_id}-grid",
        text=fill(first.grid_text, page.piped).replace("….", "…"),
        error="",
        template="rater/grid.html",
        printed_template="questionnaire/grid.html",
        css_class=grid_class(top),
        context={"rows": rows},
    )
    return shown_only_if(shared, grid, page)


def shown_only_if(conditions: Sequence[DisplayCondition], control: Control, page: PageControls) -> Control:
    if not conditions:
        return control
    return replace(
        control,
        template="rater/conditional.html",
        printed_template="questionnaire/conditional.html",
        context={"inner": control, "rule": rule_of(conditions, page)},
    )


def rule_of(conditions: Sequence[DisplayCondition], page: PageControls) -> DisplayRule | None:
    if not conditions:
        return None
    first = conditions[0]
    picked = [value for value in first.values if value in page.given.get(first.key, [])]
    clauses = f" {_('and')} ".join(clause_of(condition, page) for condition in conditions)
    return DisplayRule(
        shown_if=f"{first.key}={(picked or first.values)[0]}",
        as_json=json.dumps([(condition.key, condition.values) for condition in conditions]),
        in_words=_("Answer this only if %(conditions)s. Otherwise it is ignored.") % {"conditions": clauses},
    )


def clause_of(condition: DisplayCondition, page: PageControls) -> str:
    answers = [_("“%(answer)s”") % {"answer": caption} for caption in condition.captions(page.piped)]
    words = {"answers": f" {_('or')} ".join(answers), "question": fill(condition.text, page.piped)}
    return _("you chose %(answers)s for “%(question)s”") % words
