"""What the analysis needs of the items' columns, and the groups of items that they make."""

from collections.abc import Iterable, Mapping, Sequence

from analysis.data.dataset import Group, Split
from annotation.questions.instrument import Instrument
from annotation.spec import Questionnaire

MOST_GROUPS = 30


def option_columns(questionnaire: Questionnaire) -> list[str]:
    columns = (question.options_from for question in Instrument(questionnaire.questions).questions)
    return list(dict.fromkeys(filter(None, columns)))


def needed_columns(questionnaire: Questionnaire) -> list[str]:
    """The columns on which some figure rests."""
    return list(dict.fromkeys([*option_columns(questionnaire), *questionnaire.factors, *questionnaire.pair]))


def splits_by_column(
    names: Iterable[str], items: Iterable[tuple[str, Mapping[str, str]]], keys: Sequence[str]
) -> list[Split]:
    """Groups the items that have these keys by each named column, unless it has too many values to group by."""
    members: dict[str, dict[str, set[str]]] = {name.casefold(): {} for name in names}
    if not members:
        return []
    answered = set(keys)
    for key, columns in items:
        for name, by_value in members.items():
            if key in answered and columns.get(name):
                by_value.setdefault(columns[name], set()).add(key)
    splits = []
    for name, by_value in members.items():
        if len(by_value) <= MOST_GROUPS:
            groups = [Group(f"{name}={value}", value, by_value[value]) for value in sorted(by_value)]
            splits.append(Split(f"the item’s {name}", "items", groups))
    return splits
