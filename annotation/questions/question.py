"""What every question type is: all that the rest of Bystander may ask of a question."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar

from django.template import Template
from pydantic_core import to_jsonable_python

from annotation.questions.conditions import DisplayCondition
from annotation.questions.controls import Control, FormValues, PageControls, PostedForm
from annotation.questions.model_asks import Ask
from annotation.questions.placeholders import fill, unpiped
from annotation.questions.simulated_leanings import Leanings
from annotation.questions.variables import ONE_OPTION_KINDS, PICK_KINDS, Answers, Variable
from annotation.spec import LoopEntry, Option
from annotation.spec.questions import QUESTION_TYPES


@dataclass(frozen=True)
class Question:
    """One question as it is asked, after `for_each`. Its wording may still hold an item's placeholders.

    Each type is a subclass in `types/`. It gives a `template`, and the methods that raise `NotImplementedError` here.
    Each key that its spec adds arrives in the field of that name, which it declares if it is not among these.
    Its statistics follow from the kind of its variables. If its spec lists no options, it has theirs.
    """

    key: str
    family: str  # the key in the study file, shared by every turn of a for_each
    turn: LoopEntry | None
    type: str
    text: str
    label: str
    hint: str
    section: str
    optional: bool
    options: tuple[Option, ...] = ()
    levels: tuple[Option, ...] = ()
    level_text: str = ""
    none_label: str = ""
    shuffle: bool = False
    off_scale: tuple[str, ...] | None = None  # of the levels if there are any; None if the study file does not say
    show_if: tuple[DisplayCondition, ...] = field(default=(), kw_only=True)  # it is asked only if all are met
    options_from: str = field(default="", kw_only=True)  # the column in which each item lists its own options
    show_as: str = field(default="list", kw_only=True)
    grid_text: str = field(default="", kw_only=True)  # the heading of the grid in which it is a row

    template: ClassVar[str | Template]  # of its control on a rater's page
    printed_template: ClassVar[str | Template] = "questions/printed.html"

    can_be_shuffled: ClassVar[bool] = False  # the order of its options means nothing
    can_gain_option: ClassVar[bool] = False  # one more, such as "unclear", leaves the meaning of the others alone
    takes_listed_options: ClassVar[bool] = False  # in one cell of an imported file, as in `a|b`
    scale_key: ClassVar[str] = ""  # which of its keys lists the points of a scale
    is_one_answer: ClassVar[bool] = False  # its variables must agree with one another: see `fault_in`
    compares_pair: ClassVar[bool] = False  # its options are the columns of the study's `pair`

    def __post_init__(self) -> None:
        # `Question(type="multi", …)` makes that type's class, as `Path(…)` makes a `PosixPath`.
        own_class = QUESTION_TYPES[self.type]
        if not isinstance(self, own_class):
            object.__setattr__(self, "__class__", own_class)
        if not self.options and self.is_multiple_choice:
            object.__setattr__(self, "options", self.options_in_variables)
            object.__setattr__(self, "off_scale", self.variables[0].off_scale or self.off_scale)

    # Its variables

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(self.make_variables())

    def make_variables(self) -> list[Variable]:
        """The slots for its answer, all of one kind. Their keys are its own, or start with it and a dot."""
        raise NotImplementedError

    @property
    def variable_kind(self) -> str:
        return self.variables[0].kind

    @cached_property
    def takes_one_option(self) -> bool:
        """Whether it is answered with just one of `options`, which its only variable holds."""
        first, *others = self.variables
        return first.kind in ONE_OPTION_KINDS and first.has_options and first.key == self.key and not others

    @cached_property
    def takes_picks(self) -> bool:
        """Whether it is answered with any number of `options`, each of which has a variable."""
        return self.variable_kind in PICK_KINDS

    @cached_property
    def is_multiple_choice(self) -> bool:
        """Whether it is answered by choosing among `options`, so that each has a share."""
        return self.takes_one_option or self.takes_picks

    @property
    def options_in_variables(self) -> tuple[Option, ...]:
        """The options among which its variables record a choice, if it is multiple choice."""
        if self.takes_one_option:
            return self.variables[0].options
        return tuple(variable.pick for variable in self.variables if variable.pick)

    @property
    def scale_options(self) -> tuple[Option, ...]:
        """The options of its scale, with those that are off it. Empty if it has no scale."""
        return getattr(self, self.scale_key) if self.scale_key else ()

    def is_answered_in(self, answers: Answers) -> bool:
        return any(answers.get(variable.key) is not None for variable in self.variables)

    def chosen_values(self, answers: Answers) -> list[str]:
        """The values of the options that were chosen, if it is multiple choice."""
        chosen = (variable.option_chosen_by(answers.get(variable.key)) for variable in self.variables)
        return [value for value in chosen if value is not None]

    def values_choosing(self, option_values: Collection[str]) -> dict[str, list[str]]:
        """By variable key, the stored values that choose any of these options, if it is multiple choice."""
        if self.takes_one_option or self.options_from:
            return {self.key: list(option_values)}
        return {
            variable.key: list(variable.values[1:])
            for variable in self.variables
            if variable.pick and variable.pick.value in option_values
        }

    def fault_in(self, answers: Answers) -> str:
        """What is wrong with its variables' values taken together, such as a rank that is used twice."""
        return ""

    # As one item asks it

    def for_item(self, piped: Mapping[str, str]) -> "Question":
        """The question with that item's own options, if it takes any. Shuffle them only after this."""
        return self

    def with_sides(self, sides: Sequence[str]) -> "Question":
        """The question where the pair's columns stand in this order. Tell every question: it may depend on one."""
        if not any(condition.sides for condition in self.show_if):
            return self
        conditions = [replace(one, sides=tuple(sides)) if one.sides else one for one in self.show_if]
        return replace(self, show_if=tuple(conditions))

    # Display logic

    def is_shown(self, answers: Answers) -> bool:
        """Whether it is asked, given the answers to the earlier questions that were."""
        return all(condition.is_met(answers) for condition in self.show_if)

    @property
    def can_be_condition(self) -> bool:
        """Whether a `show_if` may name its options."""
        return self.is_multiple_choice or bool(self.options_from)

    def condition_on(self, option_values: Collection[str]) -> DisplayCondition:
        """That it is answered with any of these options."""
        own = {option.value: option for option in self.options}
        options = tuple(own.get(value) or Option.model_construct(value=value) for value in option_values)
        stored = tuple((key, tuple(values)) for key, values in self.values_choosing(option_values).items())
        return DisplayCondition(self.key, options, self.text, stored)

    # A rater's form

    @property
    def is_in_grid(self) -> bool:
        """Whether it is a row, named by `turn.wording`, of one table with the other turns of its family."""
        return self.show_as == "grid"

    def control(self, page: PageControls) -> Control:
        """Adds its control to a page. A type extends this with what its template needs."""
        control = page.add(self.key, fill(self.text, page.piped))
        control.template, control.printed_template, control.css_class = self.template, self.printed_template, self.type
        control.hint, control.optional = fill(self.hint, page.piped), self.optional
        return control

    def read_form(self, form: PostedForm) -> None:
        """Notes in `form` an answer for each variable, or None, and what the rater must mend."""
        raise NotImplementedError

    def form_values(self, answers: Answers) -> FormValues:
        """The fields that `read_form` would read as these answers, for a rater who goes back."""
        values = {}
        for variable in self.variables:
            answer = answers.get(variable.key)
            if answer is not None:
                values[variable.key] = [answer]
        return values

    # A model's prompt

    def asks(self, piped: Mapping[str, str]) -> list[Ask]:
        """Words each variable for a model, with an item's columns filled in."""
        raise NotImplementedError

    def text_for_model(self, piped: Mapping[str, str], *more: str) -> str:
        """Its section, text and hint on one line, and then `more`."""
        text = fill(" ".join(filter(None, [self.text, self.hint, *more])), piped)
        heading = fill(self.section, piped)
        return f"[{heading}] {text}" if heading else text

    def condition_for_model(self) -> str:
        """When to answer it, in a prompt that also holds the questions on which it depends. Empty if always."""
        clauses = []
        for condition in self.show_if:
            # A pick is replied under a key of its own, and any code but "0" picks it.
            picks = [f'"{key}"' for key, _ in condition.stored if key != condition.key]
            codes = " or ".join(f'"{value}"' for value in condition.values)
            clauses.append(f'{" or ".join(picks)} is not "0"' if picks else f'"{condition.key}" is {codes}')
        return f"This applies only if your answer to {', and your answer to '.join(clauses)}." if clauses else ""

    @property
    def reply_keys(self) -> tuple[str, ...]:
        """The keys of its asks."""
        return tuple(variable.key for variable in self.variables)

    def spread_reply(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A reply's values by variable key. What cannot be an answer is a `ValueError` that says why."""
        return given

    @property
    def reply_variables(self) -> tuple[Variable, ...]:
        """Its variables as a model was shown them, which read the values of a reply."""
        return self.variables

    def stored_from_reply(self, answers: Answers) -> Answers:
        """What to store for the values that `reply_variables` read."""
        return {variable.key: answers.get(variable.key) for variable in self.variables}

    def first_digest_words(self) -> list[object]:
        """Its part in the first digest of a run's wording. Stored runs hold that, so this must never change."""
        options = [(option.value, option.label, option.hint) for option in (*self.options, *self.levels)]
        return [self.key, self.text, self.hint, self.section, self.level_text, *options]

    def further_digest_words(self) -> list[object]:
        """The rest of what a model reads of it, with every field that its type adds."""
        turn = self.turn.wording if self.turn else None
        added = [to_jsonable_python(getattr(self, one.name)) for one in fields(self)[len(fields(Question)) :]]
        later_keys = [*map(str, self.show_if), *filter(None, [self.options_from])]  # none in an older run's digest
        return [self.type, self.optional, self.none_label, turn, *added, *later_keys]

    # An imported file. Each variable reads its own cell.

    def read_listed(self, option_values: Sequence[str]) -> Answers:
        """The answers of a cell that lists these options. Only a type that `takes_listed_options` is asked.

        A list that cannot be an answer is a `ValueError` that says why.
        """
        return {}

    def names_no_option(self, cell: str) -> bool:
        """Whether a cell stands for a list of no options, as `none` may."""
        return False

    # Display

    def in_words(self, answers: Answers, piped: Mapping[str, str]) -> str:
        """An answer that is not blank, as the respondent would recognise it."""
        return ", ".join(filter(None, (answers.get(variable.key) for variable in self.variables)))

    def codebook_text(self, variable: Variable) -> str:
        """What the codebook says that one of its variables asks."""
        return unpiped(self.text)

    def codebook_values(self, variable: Variable) -> list[tuple[str, str]]:
        """Each value of one of its variables with what it means. An empty value stands for all that are not listed."""
        return [(option.value, option.description) for option in variable.options] or [("", "")]

    # A simulation

    def simulate(self, leanings: Leanings) -> Answers:
        raise NotImplementedError
