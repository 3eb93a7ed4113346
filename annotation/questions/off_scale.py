"""Spots options that stand on a scale without being points of it, such as "Don't know" coded 99."""

import re
from collections.abc import Sequence
from itertools import pairwise

from annotation.errors import quote
from annotation.questions.question import Question
from annotation.questions.spelling import as_number, loosely
from annotation.spec import Option

# Each is matched against a whole value or label, in lower case and without punctuation.
NO_ANSWER = re.compile(
    r"(i m |im |i am |i )?("
    r"d ?k|n ?a|idk|dk ?na|nan|null|missing|refused?|skip(ped)?|other|none of (these|the above)"
    r"|(do ?n ?o?t|do not) (know|remember|recall|understand|(want|wish) to (say|answer))( .*)?"
    r"|(can ?n?o?t|can t|unable to|hard to|impossible to) (say|tell|judge|rate|assess|answer|decide|determine)( .*)?"
    r"|(prefer|(would |d )?rather) not( .*)?|decline[ds]?( to .*)?"
    r"|not (applicable|sure|known|observed|rated|asked|answered|enough (information|context))( .*)?"
    r"|(does ?n ?o?t|does not) apply( .*)?|inapplicable|unsure|unknown|undecided"
    r"|no (opinion|answer|response|idea|basis)( .*)?"
    r"|weiss (ich )?nicht|keine (angabe|ahnung|meinung)|k ?a|nicht zutreffend"
    r"|no (lo )?(sé|se|sabe|aplica|contesta)( .*)?|ns ?nc|prefiero no .*"
    r"|(je )?ne (sais|sait) pas|nsp|sans (avis|opinion|objet)|non so|não sei|weet (ik )?niet"
    r"|لا أعرف|لا أعلم|لا ينطبق|не знаю|不知道|わからない"
    r")"
)
MISSING_CODE = re.compile(r"-\d+|[789]|9+[5-9]|66+|77+|88+")
LARGE_MISSING_CODE = re.compile(r"-9+[6-9]?|-?(9+[6-9]|77+|88+)")
# A word of these, after numbers, goes on counting.
AMOUNT = re.compile(r"\d|\b(none|no|zero|never|not at all|less|fewer|more|many|lots?|most|all|always|every|max)")


def stray_options(question: Question) -> list[Option]:
    """The options that look as if they belong under `off_scale`. An empty `off_scale` says that none does."""
    if question.off_scale == () or not question.scale_options:
        return []
    declared = question.off_scale or ()
    points = [option for option in question.scale_options if option.value not in declared]
    no_answers = {option for option in points if says_no_answer(option, points)}
    rest = [option for option in points if option not in no_answers]
    strays = {*no_answers, *stray_codes(rest), *stray_words(rest)}
    return [option for option in points if option in strays]


def off_scale_advice(question: Question) -> str:
    """A warning with its mend, or nothing for a question that needs none."""
    return advice_on_strays(question, stray_options(question))


def advice_on_strays(question: Question, strays: Sequence[Option]) -> str:
    if not strays:
        return ""
    names = map(name_in_advice, strays)
    values = [*(question.off_scale or ()), *(option.value for option in strays)]
    listed = ", ".join(map(as_yaml, values))
    verdict = "does not look like a point" if len(strays) == 1 else "do not look like points"
    return (
        f"{' and '.join(names)} {verdict} of the scale, and would count in its means and ranks. Add "
        f"'off_scale: [{listed}]' to the question, or 'off_scale: []' if every option is on the scale."
    )


def name_in_advice(option: Option) -> str:
    return f"{quote(option.value)} ({option.label})" if option.label else quote(option.value)


def as_yaml(value: str) -> str:
    return value if re.fullmatch(r"-?\w+", value) else f'"{value}"'


def words_of(text: str) -> str:
    """The text in lower case and without punctuation."""
    return loosely(re.sub(r"[\W_]+", " ", text))


def says_no_answer(option: Option, points: Sequence[Option]) -> bool:
    """Whether an option's words decline to answer.

    A scale's midpoint does not, as in no, not sure, yes. Nor does its pole, as in not sure to very sure.
    """
    parts = [option.value, option.label, *re.split(r"[/(:=]| - | or ", option.label or option.value)]
    phrases = [words for words in map(words_of, parts) if NO_ANSWER.fullmatch(words)]
    if not phrases:
        return False
    is_midpoint = 2 * points.index(option) == len(points) - 1
    others = [words_of(other.caption) for other in points if other is not option]
    on_scale = "\n".join(caption for caption in others if not NO_ANSWER.fullmatch(caption))
    is_pole = any(topic in phrases[0] and topic in on_scale for topic in ("sure", "know", "appl", "observed"))
    return not (is_midpoint or is_pole)


def stray_codes(points: Sequence[Option]) -> list[Option]:
    """The numbers that break an even run, as 9 does after 1 to 5, or that lie far from an uneven one."""
    numbers = {}
    for option in points:
        number = as_number(option.value)
        if number is not None:
            numbers[option] = number
    options, span = list(numbers), longest_even_run(list(numbers.values()))
    before, run, after = options[: span.start], options[span], options[span.stop :]

    def breaks_the_run(option: Option, *, is_after: bool) -> bool:
        number, first, last = numbers[option], numbers[run[0]], numbers[run[-1]]
        should_be_greater = (first < last) == is_after
        is_in_order = (number > first) == should_be_greater
        return not is_in_order or is_far(number, [first, last]) or bool(MISSING_CODE.fullmatch(option.value))

    if len(run) >= 3:
        breaks = [breaks_the_run(option, is_after=False) for option in before]
        breaks += [breaks_the_run(option, is_after=True) for option in after]
        if all(breaks):
            return before + after
    codes = [option for option in options if LARGE_MISSING_CODE.fullmatch(option.value)]
    plain = [numbers[option] for option in options if option not in codes]
    return [option for option in codes if len(plain) >= 2 and is_far(numbers[option], plain)]


def is_far(number: float, others: Sequence[float]) -> bool:
    """Whether a number lies outside the others by more than twice their range."""
    low, high = min(others), max(others)
    return max(low - number, number - high) > 2 * (high - low)


def longest_even_run(numbers: Sequence[float]) -> slice:
    """The longest stretch with one step between neighbours. Of equals, that with the smallest step."""
    steps = [round(second - first, 9) for first, second in pairwise(numbers)]
    best, best_rank, start = slice(0, 1), (0, 0.0), 0
    for position, step in enumerate(steps):
        if step != steps[start]:
            start = position
        rank = (position + 1 - start, -abs(step))
        if rank > best_rank:
            best, best_rank = slice(start, position + 2), rank
    return best


def stray_words(points: Sequence[Option]) -> list[Option]:
    """The words at one end of a row of numbers. Words at both ends name its poles."""
    words = [option for option in points if as_number(option.value) is None]
    if len(points) - len(words) < 3 or (points[0] in words and points[-1] in words):
        return []
    ends = {*points[: len(words)], *points[len(points) - len(words) :]}
    return [option for option in words if option in ends and not AMOUNT.search(loosely(option.value))]
