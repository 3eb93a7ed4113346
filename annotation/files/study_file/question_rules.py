"""Rules on how questions depend on one another, on the pair and on the page. They work on a faulty file too."""

import re
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from pydantic import TypeAdapter

from annotation.errors import quote, suggest
from annotation.files.study_file.entries import Data, entries, keys_of, sound_entries, sound_specs, texts_in
from annotation.files.study_file.shape import Problem
from annotation.questions.instrument import expand, into_sections, make_question, question_looked_at, questions_in
from annotation.questions.measures import questions_named
from annotation.questions.off_scale import off_scale_advice
from annotation.questions.question import Question
from annotation.questions.variables import NumberVariable, VariableKind
from annotation.spec import ScoredScaleSpec, StudySpec

SCORED_SCALE = TypeAdapter(ScoredScaleSpec)

NAMES_A_SIDE = re.compile(r"(?<=\w )A\b|\bB\b")  # an A that opens a sentence is the article


def question_problems(data: Data) -> Iterator[Problem]:
    yield from item_use_problems(data)
    for name in ("questions", "demographics"):
        yield from DisplayLogic(data, name).problems()
    yield from scored_scale_problems(data)
    factors = [name.strip().casefold() for name in data["factors"]] if isinstance(data.get("factors"), dict) else []
    for location, name in texts_in(data.get("between"), ("between",)):
        if name.strip().casefold() not in factors:
            yield location, f"{quote(name)} is not listed under 'factors', with its levels.{suggest(name, factors)}"


def item_use_problems(data: Data) -> Iterator[Problem]:
    """Finds the questions that need something of an item, and will not get it."""
    for index, spec in sound_specs(data, "questions").items():
        if make_question(spec).compares_pair and not data.get("pair"):
            advice = "Name their columns at the top of the file, as in 'pair: [reply_a, reply_b]'."
            yield ("questions", index, "type"), f"a preference needs two things to choose between. {advice}"
    for index, spec in sound_specs(data, "demographics").items():
        question = make_question(spec)
        if question.compares_pair:
            yield (
                ("demographics", index, "type"),
                "a preference is about an item's pair, and a demographic has no item.",
            )
        if question.options_from:
            yield ("demographics", index, "options_from"), "a demographic has no item to take options from."


class DisplayLogic:
    """The `show_if` keys among the questions, or among the demographics."""

    def __init__(self, data: Data, name: str) -> None:
        self._data, self._name = data, name
        self._specs = sound_specs(data, name)
        unfolded = [question for spec in self._specs.values() for question in expand(spec)]
        self._by_key = {question.key: question for question in questions_in(into_sections(unfolded))}
        self._places = {key: place for place, key in enumerate(self._by_key)}
        self._faulty = set(keys_of(data, name)) - {spec.key for spec in self._specs.values()}
        screeners = [check for _, check in entries(data, "checks") if check.get("type") == "screener"]
        self._screening = [check.get("question") for check in screeners] if name == "demographics" else []

    def problems(self) -> Iterator[Problem]:
        circle = self._circle()
        for index, spec in self._specs.items():
            for name, values in spec.show_if.items():
                # Most faults are the same in every turn, so only the first is named.
                faults = (self._fault(asker, name, values, circle) for asker in expand(spec))
                fault = next(filter(None, faults), "")
                if fault:
                    yield (self._name, index, "show_if", name), fault

    def _circle(self) -> list[str]:
        """The keys of some questions, each of which waits for the next, with the first again at the end."""
        waits_for = {}
        for key, asker in self._by_key.items():
            looked_at = (question_looked_at(condition.key, asker, self._by_key) for condition in asker.show_if)
            waits_for[key] = [question.key for question in looked_at if question]
        try:
            TopologicalSorter(waits_for).prepare()
        except CycleError as error:
            return list(reversed(error.args[1]))
        return []

    def _fault(self, asker: Question, name: str, values: list[str], circle: list[str]) -> str:
        looked_at = question_looked_at(name, asker, self._by_key)
        if looked_at is None:
            return self._unknown(asker, name)
        if asker.key in circle and looked_at.key in circle:
            return f"makes a circle, so none of these could ever be shown: {' waits for '.join(circle)}."
        if not looked_at.can_be_condition:
            return f"{quote(name)} is a {looked_at.type} question, which has no options to depend on."
        offered = [option.value for option in looked_at.options]
        lacks_pair = looked_at.compares_pair and not self._data.get("pair")
        for value in values:
            if value not in offered and not looked_at.options_from and not lacks_pair:
                return f"{quote(value)} is not one of the options of {quote(name)} ({', '.join(offered)})."
        if asker.key in self._screening and looked_at.key not in self._screening:
            return f"{quote(asker.key)} is a screener, which is asked before {quote(name)} is."
        is_on_earlier_page = looked_at.key in self._screening and asker.key not in self._screening
        if self._places[looked_at.key] > self._places[asker.key] and not is_on_earlier_page:
            return f"{quote(looked_at.key)} comes after {quote(asker.key)} on the page, and must come before it."
        return ""

    def _unknown(self, asker: Question, name: str) -> str:
        if any(name == key or name.startswith(f"{key}.") for key in self._faulty):
            return ""  # that question has a fault of its own
        turns = questions_named(name, self._by_key.values())
        if turns:
            lack = f"has no turn {quote(asker.turn.value)}" if asker.turn else "has a for_each"
            return f"{quote(name)} {lack}. Name one of its turns, such as {quote(turns[0].key)}."
        for question in self._by_key.values():
            for variable in question.variables:
                if variable.key == name and variable.pick:
                    return f"name the question and its option: {{{question.key}: [{variable.pick.value}]}}."
        other = "demographics" if self._name == "questions" else "questions"
        if name in keys_of(self._data, other):
            return f"{quote(name)} is among the {other}, and this can depend only on one of the {self._name}."
        return f"there is no question {quote(name)}.{suggest(name, [*self._by_key, *keys_of(self._data, self._name)])}"


def side_warnings(spec: StudySpec) -> Iterator[Problem]:
    """Finds a question about side A or B, where those change. Only a preference stores which column was meant."""
    families = list(map(expand, spec.questions))
    if not any(turns[0].compares_pair for turns in families):
        return
    for index, turns in enumerate(families):
        is_exempt = turns[0].compares_pair or turns[0].variables[0].is_text
        if not is_exempt and any(NAMES_A_SIDE.search(question.text) for question in turns):
            yield (
                ("questions", index, "text"),
                "seems to ask about side A or B. With a preference the sides change, so its answers would mix the "
                "two columns. Make it a preference, or rate each text as an item of its own.",
            )


def scored_scale_problems(data: Data) -> Iterator[Problem]:
    questions = [question for spec in sound_specs(data, "demographics").values() for question in expand(spec)]
    if {question.family for question in questions} != set(keys_of(data, "demographics")):
        return  # these would only echo a question's own fault
    for index, scale in sound_entries(data.get("scales"), SCORED_SCALE).items():
        for key, message in faults_in_scored_scale(scale, questions):
            yield ("scales", index, key), message


def scored_scale_warnings(spec: StudySpec) -> Iterator[Problem]:
    """Finds the options, such as "Don't know", that would count towards a score."""
    scored = {name for scale in spec.scales for name in scale.of}
    for index, turns in enumerate(map(expand, spec.demographics)):
        advice = off_scale_advice(turns[0])
        if advice and any(scored & {question.key, question.family} for question in turns):
            yield ("demographics", index, turns[0].scale_key), advice


def faults_in_scored_scale(scale: ScoredScaleSpec, demographics: list[Question]) -> Iterator[tuple[str, str]]:
    known = [name for question in demographics for name in (question.key, question.family)]
    parts: dict[str, Question] = {}
    for name in scale.of:
        named = questions_named(name, demographics)
        if not named:
            yield "of", f"there is no demographic question {quote(name)}.{suggest(name, known)}"
            return
        if not ends_of(named[0]):
            yield "of", f"{quote(name)} is a {named[0].type} question. Only scales and numbers can be scored."
            return
        if any(question.key in parts for question in named):
            yield "of", f"names {quote(name)} more than once."
        parts |= {question.key: question for question in named}
    yield from faults_in_parts(parts)
    for name in scale.reversed:
        named = questions_named(name, demographics)
        if not named or any(question.key not in parts for question in named):
            yield "reversed", f"{quote(name)} is not one of this scale's questions ({', '.join(parts)})."


def faults_in_parts(parts: Mapping[str, Question]) -> Iterator[tuple[str, str]]:
    first, *others = parts.values()
    if not others:
        yield "of", "needs at least two questions."
    unlike = next((question for question in others if ends_of(question) != ends_of(first)), None)
    if unlike:
        spans = ["{} goes from {:g} to {:g}".format(quote(one.key), *ends_of(one)) for one in (first, unlike)]
        yield "of", f"{', and '.join(spans)}. A mean needs all its questions on one scale."


def ends_of(question: Question) -> tuple[float, ...]:
    """The lowest and the highest number that it can be answered with, or nothing if it takes no number."""
    variable = question.variables[0]
    if isinstance(variable, NumberVariable):
        return variable.minimum, variable.maximum
    numbers = variable.scale_values if variable.kind == VariableKind.SCALE else None
    return (min(numbers), max(numbers)) if numbers else ()
