"""Ratings as arrays, by source, with the derived measures worked out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis import stats
from analysis.data.encoding import MISSING, Ledger
from analysis.stats.arrays import distinct
from analysis.stats.intervals.resampler import FEWER_REPLICATES, Resampler, Scores
from annotation.errors import BystanderError, quote, suggest
from annotation.questions.instrument import Instrument, Variable
from annotation.questions.measures import Measure, measures_of
from annotation.respondents.ratings import HUMAN, Rating
from annotation.spec import Questionnaire, StudySpec

__all__ = ["MISSING", "Codes", "Dataset", "Group", "Source", "Split"]

Codes = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Source:
    """A cohort of people, or one model. Every array has one entry per rating."""

    name: str
    item: Codes
    rater: Codes
    options: dict[str, Codes]  # positions in each variable's options, by variable key
    is_people: bool = False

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
        by_option = np.array([*(position.get(value, MISSING) for value in variable.values), MISSING])
        return by_option[self.options[variable.key]]

    def has_answered(self, key: str) -> bool:
        return bool((self.options[key] != MISSING).any())


@dataclass(frozen=True)
class Group:
    name: str  # in the `group` column of the results
    label: str
    members: Collection[str]  # item ids, or raters' labels


@dataclass(frozen=True)
class Split:
    title: str
    of: Literal["items", "raters"]
    groups: Sequence[Group]


class Dataset:
    """`people` is the baseline, with which `models` and the other `cohorts` are compared.

    `visitors` are people from other studies, each with a cohort of their own. `model_groups` gives the group of
    each model's label, where the study file does not.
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
    ) -> None:
        self.questionnaire = questionnaire
        self.splits: Sequence[Split] = ()  # set by whoever knows the items' columns and the raters
        self.instrument = Instrument(questionnaire.questions)
        self.measures = measures_of(questionnaire.measures, self.instrument)
        self.asked = {key: variable for key, variable in self.instrument.variables.items() if variable.options}
        self.variables = [*self.asked.values(), *(measure.variable for measure in self.measures)]
        listed = {label: group for group, labels in questionnaire.model_groups.items() for label in labels}
        self._group_of_model = {**(model_groups or {}), **listed}

        own, visiting = Ledger.of(ratings, self.asked), Ledger.of(visitors, self.asked)
        own_sizes, visiting_sizes = (
            Counter(e.cohort for e in one.entries if not e.is_model) for one in (own, visiting)
        )
        if clashes := own_sizes.keys() & visiting_sizes.keys():
            raise BystanderError(f"A cohort here and another study are both called {quote(min(clashes))}.")
        is_one = pool_cohorts or (questionnaire.pool_cohorts and not baseline) or len(own_sizes) == 1
        self._source_of_cohort = {
            cohort: HUMAN if not cohort or (is_one and cohort in own_sizes) else f"{HUMAN}:{cohort}"
            for cohort in own_sizes + visiting_sizes
        }
        self._baseline = self._choose_baseline(baseline, own_sizes or visiting_sizes)
        if self._baseline != HUMAN and HUMAN in self._source_of_cohort.values():  # `human` is only ever the baseline
            self._source_of_cohort = {c: f"{HUMAN}:" if s == HUMAN else s for c, s in self._source_of_cohort.items()}
        self._arrange(own + visiting)

    @property
    def compared(self) -> list[Source]:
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

    def resampler_for(self, group: str) -> Resampler:
        return self.quick_resampler if group else self.resampler

    def scenarios_among(self, items: NDArray[np.integer]) -> int:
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
        cohorts, larger = self.baseline_cohorts, copy(self)
        for cached in ("resampler", "quick_resampler"):
            vars(larger).pop(cached, None)
        larger._arrange(self._ledger + Ledger.of((r for r in ratings if r.cohort in cohorts), self.asked))
        return larger

    def _choose_baseline(self, asked: str, sizes: Counter[str]) -> str:
        sources = self._source_of_cohort
        if asked and asked not in sources:
            raise BystanderError(f"No included rater is in the cohort {quote(asked)}.{suggest(asked, sources)}")
        declared = self.questionnaire.cohorts if isinstance(self.questionnaire, StudySpec) else []
        by_size = sorted(sizes, key=lambda cohort: (-sizes[cohort], cohort))
        preferred = [*filter(None, (asked, self.questionnaire.baseline_cohort)), "", *declared, *by_size]
        return next((sources[cohort] for cohort in preferred if cohort in sources), HUMAN)

    def _arrange(self, ledger: Ledger) -> None:
        self._ledger = ledger
        scenarios = {e.item: f"scenario {e.scenario}" if e.scenario else f"item {e.item}" for e in ledger.entries}
        # Sorted, so that the order of the rows changes no resample.
        self.item_keys, item = index_of([entry.item for entry in ledger.entries])
        self.scenario_of_item = index_of([scenarios[key] for key in self.item_keys])[1]
        self.rater_labels, rater = index_of([entry.respondent for entry in ledger.entries])
        people: dict[str, list[int]] = {self._baseline: []}
        models: dict[str, list[int]] = {}
        for row in np.lexsort((rater, item)).tolist():
            entry = ledger.entries[row]
            if entry.is_model:
                models.setdefault(entry.respondent, []).append(row)
            else:
                people.setdefault(self._source_of_cohort[entry.cohort], []).append(row)

        def source(name: str, rows: list[int], *, is_people: bool = False) -> Source:
            options = dict(zip(self.asked, ledger.codes[rows].T.astype(np.int64, order="C"), strict=True))
            options |= {measure.variable.key: self._derive(measure, options) for measure in self.measures}
            return Source(name, item[rows], rater[rows], options, is_people)

        self.people = source(self._baseline, people.pop(self._baseline), is_people=True)
        self.cohorts = [source(name, people[name], is_people=True) for name in sorted(people)]
        self.models = sorted(
            (source(name, rows) for name, rows in models.items()),
            key=lambda model: (self.scenarios_among(model.item) < stats.MIN_SCENARIOS, model.name),
        )
        groups: dict[str, list[Source]] = {}
        for model in self.models:
            if group := self._group_of_model.get(model.name):
                groups.setdefault(f"group:{group}", []).append(model)
        self.groups = {name: members for name, members in sorted(groups.items()) if len(members) > 1}
        if taken := models.keys() & {self._baseline, *people, *self.groups}:
            raise BystanderError(f"The model {quote(min(taken))} has the name of a cohort or of a group of models.")

    def _derive(self, measure: Measure, options: dict[str, Codes]) -> Codes:
        """1 if any input is positive. Otherwise a missing input leaves it missing, never 0.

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


def index_of(names: Sequence[str]) -> tuple[list[str], Codes]:
    """The distinct names in order, and each name's position among them."""
    index = {name: number for number, name in enumerate(sorted(set(names)))}
    return list(index), np.array([index[name] for name in names], dtype=np.int64)
