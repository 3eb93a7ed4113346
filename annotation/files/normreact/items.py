"""Reads the NormReact release's scenarios, from its stimuli or else from its ratings."""

from annotation.files.normreact.layout import STIMULI, release_layout, scenario_id
from annotation.files.ratings.cell_values import is_blank
from annotation.files.study_file.items import ItemRow, row_problems
from annotation.files.tables.reading import Row, Table
from annotation.questions.spelling import loosely

KEPT_COLUMNS = {
    "foundation": ("mft", "moral_foundation"),
    "rule_of_thumb": ("rule-of-thumb (rot)",),
    "rot_agree": ("rot-agree", "rot_agree"),
    "action_agree": ("action-agree", "action_agree"),
}


def read_release_items(table: Table) -> dict[str, ItemRow]:
    is_stimuli = table.required == STIMULI
    items: dict[str, ItemRow] = {}
    for line, row in table:
        try:
            for twin in release_layout().twins if is_stimuli else [twin_in(row)]:
                scenario = scenario_in(row)
                if (key := release_layout().item_id(scenario, twin)) not in items:
                    text, actor = (
                        (f"stimuli-{twin}", f"norm-target in stimuli-{twin}") if is_stimuli else ("stimuli", "actor")
                    )
                    items[key] = item_from(row, key, scenario, twin, text, actor)
                elif is_stimuli:
                    raise ValueError(f"Column 'ID': {scenario} is already used in an earlier row.")
        except ValueError as problem:
            table.fault(line, str(problem))
    if not items and not table.faults:
        table.fault(table.header_line, "There are no scenarios below the header.")
    table.raise_faults()
    return items


def item_from(row: Row, key: str, scenario: str, twin: str, text: str, actor: str) -> ItemRow:
    for column in (text, actor):
        if not row[column]:
            raise ValueError(f"Column {column!r} is empty.")
    columns = {"actor": row[actor], "gender": twin}
    for name, sources in KEPT_COLUMNS.items():
        if source := next((source for source in sources if source in row), None):
            columns[name] = "" if is_blank(row[source]) else row[source].removesuffix(".0")
    if foundation := loosely(columns.get("foundation", "")):
        columns["foundation"] = release_layout().foundations.get(foundation, foundation)
    if problems := row_problems({"id": key, "text": row[text], **columns}, piped=()):
        raise ValueError(" ".join(problems))
    return ItemRow(key, row[text], scenario, columns)


def scenario_in(row: Row) -> str:
    column = "stimuli_id" if "stimuli_id" in row else "id"
    return scenario_id(row.get(column, ""), column)


def twin_in(row: Row) -> str:
    """In a processed file `gender` is the rater's, and in a raw run it is the actor's."""
    column = "actor_gender" if "actor_gender" in row else "gender"
    if (twin := row[column].casefold()) not in release_layout().twins:
        raise ValueError(f"Column {column!r} must be {' or '.join(release_layout().twins)}.")
    return twin
