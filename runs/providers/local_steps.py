"""Has a local model give a ranking or a number as a series of choices, so that it cannot give an invalid one."""

from collections.abc import Callable, Mapping
from string import ascii_uppercase

from annotation.questions.variables import NumberVariable

# Given a line to add to the question and some captions, it returns the position of the one that the model chooses.
Choose = Callable[[str, list[str]], int]


def draw_ranking(captions: Mapping[str, str], choose: Choose) -> list[str]:
    """The options' values from first place to last. Each place goes to one of those that are left."""
    left, ranked = list(captions), list[str]()
    while len(left) > 1:
        so_far = "".join(f"Place {place}: {captions[value]}\n" for place, value in enumerate(ranked, 1))
        chosen = choose(f"{so_far}Which takes place {len(ranked) + 1}?", [captions[value] for value in left])
        ranked.append(left.pop(chosen))
    return ranked + left


def draw_number(variable: NumberVariable, choose: Choose) -> str:
    """Narrows the range to a stretch of it, such as 70 to 79, until one number is left."""

    def caption(stretch: range) -> str:
        first, last = variable.value_at(stretch[0]), variable.value_at(stretch[-1])
        return first if first == last else f"{first} to {last}"

    steps = range(variable.count)
    while len(steps) > 1:
        stretches = into_stretches(steps)
        steps = stretches[choose("", list(map(caption, stretches)))]
    return variable.value_at(steps[0])


def into_stretches(steps: range) -> list[range]:
    """Ones, tens or hundreds of steps: the smallest of which each can have a letter."""
    size = 1
    while len(steps) > size * len(ascii_uppercase):
        size *= 10
    return [steps[start : start + size] for start in range(0, len(steps), size)]
