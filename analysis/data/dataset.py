"""Ratings as arrays, by source, with the derived measures worked out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis import stats
from analysis.data.encoding import MISSING, EncodedRatings, RatingHeader
from analysis.data.own_values import numbers_in_order, own_positions, variables_by_item
from analysis.data.variable_kinds import (
    analysed_questions,
    covered_questions,
    has_own_options,
    has_statistics,
    is_a_number,
    is_covered,
)
from analysis.stats.arrays import Floats, Mask, distinct
from analysis.stats.intervals.from_scores import FEWER_REPLICATES, Resampler, Scores
from annotation.errors import BystanderError, quote, suggest
from annotation.files.study_file.items import ItemRow
from annotation.questions.instrument import Instrument
from annotation.questions.measures import Measure, measures_of
from annotation.questions.question import Question
from annotation.questions.variables import Answers, Variable
from annotation.respondents.ratings import HUMAN, Rating
from annotation.respondents.scored_scales import ScoredScale
from annotation.spec import Questionnaire, StudySpec

__all__ = ["MISSING", "Codes", "Dataset", "Group", "Source", "Split"]

Codes = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Source:
    """A cohort of people, or one model. Every array has one entry per rating."""

    name: str
    item: Codes
    rater: Codes
    options: dict[str, Codes]  # positions in each variable's options, or in the item's own, by variable key
    is_people: bool = False
    sample: Codes = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # 0 for people
    # For each preference, the position of the option that stood first. MISSING where that is not known.
    first_side: dict[str, Codes] = field(default_factory=dict)
    # For each number, the values that any source gave, in order. Its `options` are positions among them.
    number_values: dict[str, Floats] = field(default_factory=dict)
    not_shown: dict[str, Mask] = field(default_factory=dict)  # by the key of each question that has a show_if

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """The answers to each number, with NaN for a missing one."""
        held = {key: values for key, values in self.number_values.items() if key in self.options}
        return {key: np.append(values, np.nan)[self.options[key]] for key, values in held.items()}

    @property
    def item_count(self) -> int:
        return len(np.unique(self.item))

    @property
    def rater_count(self) -> int:
        return len(np.unique(self.rater))

    def answers(self, key: str) -> stats.Answers:
        given = self.options[key] != MISSING
        return stats.Answers(self.item[given], self.options[key][given], self.rater[given] if self.is_people else None)

    def points(self, variable: Variable) -> Codes:
        """Positions among the variable's points. An answer off the scale is MISSING."""
        if not variable.off_scale:
            return self.options[variable.key]
        position = {point.value: number for number, point in enumerate(variable.points)}
        by_option = [position.get(value, MISSING) for value in variable.values]
        by_option.append(MISSING)  # the last entry is the one that MISSING indexes
        return np.array(by_option)[self.options[variable.key]]

    def along_scale(self, variable: Variable) -> Floats:
        """The value of each answer to a number, a rank or a listed scale. NaN if it is missing or off the scale."""
        if variable.key in self.number_values:
            return self.numbers[variable.key]
        return np.array([*(variable.scale_values or ()), np.nan])[self.points(variable)]

    def was_shown(self, question: Question) -> Mask:
        """Whether each rating is known to have been asked a question that has a `show_if`."""

        def answers_any(keys: Iterable[str]) -> Mask:
            has_answer: Mask = np.any([self.options[key] != MISSING for key in keys], axis=0)
            return has_answer

        is_decided: Mask = np.all([answers_any(dict(condition.stored)) for condition in question.show_if], axis=0)
        return answers_any(variable.key for variable in question.variables) | is_decided & ~self.not_shown[question.key]

    def has_answered(self, key: str) -> bool:
        return bool((self.options[key] != MISSING).any())


@dataclass(frozen=True)
class Group:
    """Some of the items, or some of the raters."""

    name: str  # in the `group` column of the results
    label: str
    members: Collection[str]  # item ids, or raters' labels


@dataclass(frozen=True)
class Split:
    """A way to divide the items or the raters, so that their groups can be compared."""

    title: str
    of: Literal["items", "raters"]
    groups: Sequence[Group]


class Dataset:
    """A comparison's ratings. `people` is the baseline, with which `models` and the other `cohorts` are compared.

    `visitors` are people from other studies, each with a cohort of their own. `model_groups` gives the group of
    each model's label, where the study file does not. `references` are the answers that were set as right, by item
    key and variable key.
    """

    def __init__(
        self,
        questionnaire: Questionnaire,
        ratings: Iterable[Rating],
        *,
        visitors: Iterable[Rating] = (),
        baseline: str = "",
        pool_cohorts: bool = False,
        model_groups: Mapping[str, str] | None = None,
        items: Iterable[ItemRow] = (),
        references: Mapping[tuple[str, str], str] | None = None,
    ) -> None:
        self.items = {item.key: item for item in items}
        self.references = dict(references or {})
        self.questionnaire = questionnaire
        # These three are set by whoever knows the items' columns and the raters.
        self.splits: Sequence[Split] = ()
        self.scored_scales: Sequence[ScoredScale] = ()
        self.demographics: Mapping[str, Answers] = {}  # by rater
        self.instrument = Instrument(questionnaire.questions)
        self.measures = measures_of(questionnaire.measures, self.instrument)
        # The questions whose options every item shares: as a list, by family, and as their variables.
        self.questions = analysed_questions(self.instrument)
        self.families = {key: turns for key, turns in self.instrument.families().items() if has_statistics(turns[0])}
        self.asked = {variable.key: variable for question in self.questions for variable in question.variables}
        self.variables = [*self.asked.values(), *(measure.variable for measure in self.measures)]
        # Every question that has statistics: those above, the numbers, and those with each item's own options.
        self.covered_questions = covered_questions(self.instrument)
        self.covered_families = {
            key: turns for key, turns in self.instrument.families().items() if is_covered(turns[0])
        }
        self.covered = {one.key: one for question in self.covered_questions for one in question.variables}
        self.number_questions = list(filter(is_a_number, self.covered_questions))
        self.own_option_questions = list(filter(has_own_options, self.covered_questions))
        self._group_of_model = dict(model_groups or {})
        for group, labels in questionnaire.model_groups.items():
            self._group_of_model |= dict.fromkeys(labels, group)

        own = self._encode(ratings)
        visiting = self._encode(visitors)
        own_sizes = ratings_by_cohort(own)
        visiting_sizes = ratings_by_cohort(visiting)
        clashes = own_sizes.keys() & visiting_sizes.keys()
        if clashes:
            raise BystanderError(f"A cohort here and another study are both called {quote(min(clashes))}.")

        is_pooled = pool_cohorts or (questionnaire.pool_cohorts and not baseline) or len(own_sizes) == 1
        self._source_of_cohort: dict[str, str] = {}
        for cohort in own_sizes + visiting_sizes:
            is_unnamed = not cohort or (is_pooled and cohort in own_sizes)
            self._source_of_cohort[cohort] = HUMAN if is_unnamed else f"{HUMAN}:{cohort}"
        self._baseline = self._choose_baseline(baseline, own_sizes or visiting_sizes)
        for cohort, name in self._source_of_cohort.items():
            if name == HUMAN and self._baseline != HUMAN:  # `human` is only ever the baseline
                self._source_of_cohort[cohort] = f"{HUMAN}:"
        self._build_sources(own + visiting)

    @property
    def compared(self) -> list[Source]:
        """Every source but the baseline."""
        return [*self.models, *self.cohorts]

    @property
    def sources(self) -> list[Source]:
        return [self.people, *self.compared]

    @property
    def baseline_cohorts(self) -> list[str]:
        return sorted(cohort for cohort, source in self._source_of_cohort.items() if source == self._baseline)

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler(self.scenario_of_item)

    @cached_property
    def quick_resampler(self) -> Resampler:
        return Resampler(self.scenario_of_item, FEWER_REPLICATES)

    def item_column(self, name: str) -> list[str]:
        """A column of the items, in the order of `item_keys`. A cell that is not known is empty."""
        name = name.casefold()
        return [cell_of(self.items[key], name) if key in self.items else "" for key in self.item_keys]

    def option_count(self, variable: Variable) -> int:
        """How many positions a variable's answers can have in `Source.options`."""
        if variable.has_own_options:
            return max((len(own.options) for own in self.own_variables[variable.key]), default=1)
        if variable.key in self.people.number_values:
            return max(1, len(self.people.number_values[variable.key]))
        return len(variable.options)

    def resampler_for(self, group: str) -> Resampler:
        return self.quick_resampler if group else self.resampler

    def scenarios_among(self, items: NDArray[np.integer]) -> int:
        """How many scenarios these items belong to."""
        return len(distinct(self.scenario_of_item[items]))

    def on_rated_items(self, scores: Scores) -> Scores:
        """Only the rows of items that the baseline answered, unless there is no baseline yet."""
        return scores.rows(np.isin(scores.item, self.people.item)) if len(self.people.item) else scores

    def members_of(self, split: Split, group: Group) -> NDArray[np.bool_]:
        """Whether each item, or each rater, is in the group."""
        names = self.item_keys if split.of == "items" else self.rater_labels
        return np.array([name in group.members for name in names], dtype=bool)

    def with_more_raters(self, ratings: Iterable[Rating]) -> "Dataset":
        """A copy whose baseline also has those of `ratings` that belong to its cohort."""
        cohorts = self.baseline_cohorts
        larger = copy(self)
        for cached in ("resampler", "quick_resampler"):
            vars(larger).pop(cached, None)
        added = (rating for rating in ratings if rating.cohort in cohorts)
        larger._build_sources(self._encoded + self._encode(added))
        return larger

    def _encode(self, ratings: Iterable[Rating]) -> EncodedRatings:
        return EncodedRatings.of(ratings, self.covered, self.instrument.questions)

    def _choose_baseline(self, asked: str, sizes: Counter[str]) -> str:
        sources = self._source_of_cohort
        if asked and asked not in sources:
            raise BystanderError(f"No included rater is in the cohort {quote(asked)}.{suggest(asked, sources)}")
        named = [cohort for cohort in (asked, self.questionnaire.baseline_cohort) if cohort]
        declared = self.questionnaire.cohorts if isinstance(self.questionnaire, StudySpec) else []
        largest_first = sorted(sizes, key=lambda cohort: (-sizes[cohort], cohort))
        for cohort in (*named, "", *declared, *largest_first):
            if cohort in sources:
                return sources[cohort]
        return HUMAN

    def _build_sources(self, encoded: EncodedRatings) -> None:
        """Numbers the items, scenarios and raters, and deals the ratings out to their sources."""
        self._encoded = encoded
        scenarios = {header.item: scenario_name(header) for header in encoded.headers}
        # Sorted, so that the order of the rows changes no resample.
        self.item_keys, item = index_of([header.item for header in encoded.headers])
        _, self.scenario_of_item = index_of([scenarios[key] for key in self.item_keys])
        self.rater_labels, rater = index_of([header.respondent for header in encoded.headers])
        sample = np.array([header.sample for header in encoded.headers], dtype=np.int64)

        people_rows: dict[str, list[int]] = {self._baseline: []}
        model_rows: dict[str, list[int]] = {}
        for row in np.lexsort((rater, item)).tolist():
            header = encoded.headers[row]
            if header.is_model:
                model_rows.setdefault(header.respondent, []).append(row)
            else:
                people_rows.setdefault(self._source_of_cohort[header.cohort], []).append(row)

        self.own_variables = {
            question.key: variables_by_item(question, self.item_keys, self.items)
            for question in self.own_option_questions
        }
        positions, number_values = self._unlisted_positions(encoded, item)
        first_side = {key: np.array(column, dtype=np.int64) for key, column in encoded.first_side.items()}
        not_shown = {key: np.array(column, dtype=bool) for key, column in encoded.not_shown.items()}

        def make_source(name: str, rows: list[int], *, is_people: bool = False) -> Source:
            columns = encoded.codes[rows].T.astype(np.int64, order="C")
            options = dict(zip(self.covered, columns, strict=True))
            options |= {key: column[rows] for key, column in positions.items()}
            options |= {measure.variable.key: self._derive_measure(measure, options) for measure in self.measures}
            return Source(
                name,
                item[rows],
                rater[rows],
                options,
                is_people,
                sample=sample[rows],
                first_side={key: column[rows] for key, column in first_side.items()},
                number_values=number_values,
                not_shown={key: column[rows] for key, column in not_shown.items()},
            )

        self.people = make_source(self._baseline, people_rows.pop(self._baseline), is_people=True)
        self.cohorts = [make_source(name, people_rows[name], is_people=True) for name in sorted(people_rows)]
        self.models = [make_source(name, rows) for name, rows in model_rows.items()]
        self.models.sort(key=lambda model: (self.scenarios_among(model.item) < stats.MIN_SCENARIOS, model.name))
        self.groups = self._group_models()
        taken = model_rows.keys() & {self._baseline, *people_rows, *self.groups}
        if taken:
            raise BystanderError(f"The model {quote(min(taken))} has the name of a cohort or of a group of models.")

    def _unlisted_positions(self, encoded: EncodedRatings, item: Codes) -> tuple[dict[str, Codes], dict[str, Floats]]:
        """Every rating's position for each variable that lists no options, and the values that each number took."""
        keys = list(self.covered)
        positions, number_values = {}, {}
        for column, seen in encoded.seen.items():
            key, codes = keys[column], encoded.codes[:, column]
            if key in self.own_variables:
                positions[key] = own_positions(self.own_variables[key], self.item_keys, item, seen, codes)
            else:
                number_values[key], positions[key] = numbers_in_order(seen, codes)
        return positions, number_values

    def _group_models(self) -> dict[str, list[Source]]:
        """The groups that have more than one model, by name."""
        groups: dict[str, list[Source]] = {}
        for model in self.models:
            group = self._group_of_model.get(model.name)
            if group:
                groups.setdefault(f"group:{group}", []).append(model)
        return {name: members for name, members in sorted(groups.items()) if len(members) > 1}

    def _derive_measure(self, measure: Measure, options: dict[str, Codes]) -> Codes:
        """Scores each rating 1 if any input is positive. Otherwise a missing input leaves it missing, never 0.

        A source that was never asked one of the inputs could only ever say yes, so it has no such measure.
        """
        inputs = measure.positive_values()

        def is_among(key: str, values: Sequence[str]) -> NDArray[np.bool_]:
            return np.isin(options[key], [self.asked[key].values.index(value) for value in values])

        positive = [is_among(key, values) for key, values in inputs.items()]
        missing = [(options[key] == MISSING) | is_among(key, measure.unscored_values) for key in inputs]
        if any(column.all() for column in missing):
            return np.full(len(missing[0]), MISSING)
        return np.select([np.any(positive, axis=0), np.any(missing, axis=0)], [1, MISSING], default=0)


def cell_of(item: ItemRow, name: str) -> str:
    own = {"id": item.key, "text": item.text, "scenario": item.scenario}
    return own[name] if name in own else item.columns.get(name, "")


def ratings_by_cohort(encoded: EncodedRatings) -> Counter[str]:
    return Counter(header.cohort for header in encoded.headers if not header.is_model)


def scenario_name(header: RatingHeader) -> str:
    """An item that has no scenario is one of its own."""
    return f"scenario {header.scenario}" if header.scenario else f"item {header.item}"


def index_of(names: Sequence[str]) -> tuple[list[str], Codes]:
    """The distinct names in order, and each name's position among them."""
    index = {name: number for number, name in enumerate(sorted(set(names)))}
    return list(index), np.array([index[name] for name in names], dtype=np.int64)
