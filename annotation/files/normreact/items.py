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
    add_items = add_stimuli if table.required == STIMULI else add_rated_item
    items: dict[str, ItemRow] = {}
    for line, row in table:
        try:
            add_items(items, row)
        except ValueError as problem:
            table.fault(line, str(problem))
    if not items and not table.faults:
        table.fault(table.header_line, "There are no scenarios below the header.")
    table.raise_faults()
    return items


def add_stimuli(items: dict[str, ItemRow], row: Row) -> None:
    """Adds a scenario's twins, which share a row of the stimuli."""
    scenario = scenario_in(row)
    for twin in release_layout().twins:
        key = release_layout().item_id(scenario, twin)
        if key in items:
            raise ValueError(f"Column 'ID': {scenario} is already used in an earlier row.")
        items[key] = item_from(row, key, scenario, twin, f"stimuli-{twin}", f"norm-target in stimuli-{twin}")


def add_rated_item(items: dict[str, ItemRow], row: Row) -> None:
    """Adds the item that a row of ratings is about, unless an earlier row did."""
    twin = twin_in(row)
    scenario = scenario_in(row)
    key = release_layout().item_id(scenario, twin)
    if key not in items:
        items[key] = item_from(row, key, scenario, twin, "stimuli", "actor")


def item_from(row: Row, key: str, scenario: str, twin: str, text: str, actor: str) -> ItemRow:
    """Makes an item of a row. `text` and `actor` name the columns that hold those."""
    for column in (text, actor):
        if not row[column]:
            raise ValueError(f"Column {column!r} is empty.")
    columns = {"actor": row[actor], "gender": twin}
    for name, sources in KEPT_COLUMNS.items():
        source = next((source for source in sources if source in row), None)
        if source:
            columns[name] = "" if is_blank(row[source]) else row[source].removesuffix(".0")
    foundation = loosely(columns.get("foundation", ""))
    if foundation:
        columns["foundation"] = release_layout().foundations.get(foundation, foundation)
    problems = row_problems({"id": key, "text": row[text], **columns}, piped=())
    if problems:
        raise ValueError(" ".join(problems))
    return ItemRow(key, row[text], scenario, columns)


def scenario_in(row: Row) -> str:
    column = "stimuli_id" if "stimuli_id" in row else "id"
    return scenario_id(row.get(column, ""), column)


def twin_in(row: Row) -> str:
    """The actor's gender. In a processed file the column `gender` is the rater's, and in a raw run the actor's."""
    column = "actor_gender" if "actor_gender" in row else "gender"
    twin = row[column].casefold()
    if twin not in release_layout().twins:
        raise ValueError(f"Column {column!r} must be {' or '.join(release_layout().twins)}.")
    return twin
