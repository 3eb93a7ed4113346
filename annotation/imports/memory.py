"""What a study keeps from one import to the next."""

from hashlib import sha256

from annotation.errors import quote
from annotation.files.file_warnings import warn_about_file
from annotation.files.other_tools.foreign_tables import Column, ForeignTable
from annotation.files.other_tools.mapping import ColumnMapping
from annotation.files.other_tools.qualtrics_export import QualtricsExport
from annotation.files.ratings.cell_values import number_in
from annotation.files.tables.reading import Table
from annotation.models import ImportMemory, Study
from annotation.questions.spelling import loosely
from annotation.respondents.queries import ModelFacts

WORDING_CHARACTERS, COLUMNS_NAMED = 2_000, 5
CHECK_IT = "Check the mapping (at a terminal, see --write-mapping), and undo the import if it is wrong."


def memory_of(study: Study) -> ImportMemory:
    return ImportMemory.objects.get_or_create(study_id=study.pk)[0]


def stored_memory(study: Study) -> ImportMemory:
    """The study's memory, for reading alone: it is empty, and not saved, if the study has none."""
    return ImportMemory.objects.filter(study=study).first() or ImportMemory()


def saved_mapping(study: Study, export: ForeignTable | None = None) -> ColumnMapping:
    """The mapping that an earlier import saved for this table.

    One serves all of a study's Qualtrics exports. Any other serves the tables that have the same headings.
    """
    memory = stored_memory(study)
    if export is None or isinstance(export, QualtricsExport):
        return ColumnMapping(**memory.mapping)
    return ColumnMapping(**memory.table_mappings.get(hash_of_headings(export.table), {}))


def has_saved_mapping(study: Study, table: Table) -> bool:
    return hash_of_headings(table) in stored_memory(study).table_mappings


def save_mapping(study: Study, mapping: ColumnMapping, export: ForeignTable | None = None) -> None:
    memory = memory_of(study)
    if export is None or isinstance(export, QualtricsExport):
        earlier = ColumnMapping(**memory.mapping)
        for column in export.columns if export else ():
            # A wording stays with the meaning that was chosen for it, so that another survey is warned of every time.
            is_new = column.heading not in memory.wordings or meaning_of(column, earlier) != meaning_of(column, mapping)
            if is_new and column.wording:
                memory.wordings[column.heading] = column.wording[:WORDING_CHARACTERS]
        memory.mapping = mapping.model_dump()
    else:
        memory.table_mappings[hash_of_headings(export.table)] = mapping.model_dump()
    memory.save(update_fields=["mapping", "wordings", "table_mappings"])


def hash_of_headings(table: Table) -> str:
    return sha256(repr(table.columns).encode()).hexdigest()


def meaning_of(column: Column, mapping: ColumnMapping) -> tuple[str, str]:
    """The question that a column answers, and its item."""
    item = mapping.loops.get(column.loop, "") if column.loop else mapping.items.get(column.name, "")
    return mapping.columns.get(column.name, ""), item


def warn_of_reuse(
    study: Study, export: ForeignTable, mapping: ColumnMapping, guess: ColumnMapping, *, is_given: bool
) -> None:
    """Warns where the saved mapping may not fit, as another survey may use the same names for other things.

    `guess` is what this table's own header tells.
    """
    saved = saved_mapping(study, export)
    wordings = stored_memory(study).wordings
    reworded, unchecked, recoded = [], [], []
    for column in export.columns:
        key, item = meaning = meaning_of(column, mapping)
        is_evident = meaning == meaning_of(column, guess) and not mapping.codes.get(column.name)
        if not key or is_evident or meaning != meaning_of(column, saved):
            continue
        earlier = wordings.get(column.heading, "") if column.wording else ""
        if earlier and loosely(earlier) != loosely(column.wording[:WORDING_CHARACTERS]):
            reworded.append(f"{column.heading} was {quote(earlier)} and is {quote(column.wording)}")
        if earlier or is_given:
            continue
        if item != meaning_of(column, guess)[1]:
            unchecked.append(f"{quote(column.heading)} is read as about {quote(item)}")
        for code, value in mapping.codes.get(column.name, {}).items():
            if value and value != code and number_in(code) is not None:
                recoded.append(f"{code} in {quote(column.heading)} is read as {quote(value)}")
    for found, message in (
        (reworded, "This survey is worded differently from the one that the saved mapping was made for"),
        (unchecked, "The saved mapping was made for an earlier file, and nothing shows that this has the same items"),
        (recoded, "The saved mapping was made for an earlier file, and nothing shows that this has the same codes"),
    ):
        if found:
            more = f"; and {len(found) - COLUMNS_NAMED:,} more" if len(found) > COLUMNS_NAMED else ""
            warn_about_file(export.table.path, None, f"{message}: {'; '.join(found[:COLUMNS_NAMED])}{more}. {CHECK_IT}")


def describe_imported_models(study: Study) -> dict[str, ModelFacts]:
    stored = ImportMemory.objects.filter(study=study).values_list("model_facts", flat=True).first() or {}
    return {label: ModelFacts(**facts) for label, facts in stored.items()}
