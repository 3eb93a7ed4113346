"""The spreadsheet that goes to a translator and comes back: a row for each text, a column for each language."""

from itertools import chain
from pathlib import Path

from annotation import limits
from annotation.errors import BystanderError, quote
from annotation.files.study_file.column_rules import gold_translation_problems
from annotation.files.tables.reading import Table
from annotation.files.tables.safe_csv import Rows, unguard
from annotation.models import Study
from annotation.questions.per_item.own_options import options_in
from annotation.questions.spelling import composed, loosely
from annotation.studies.amendments import Amendment
from annotation.studies.texts import option_columns, placeholder_mismatch, texts_in_language
from annotation.studies.translations import Passage, passages


def other_languages(study: Study) -> list[str]:
    """The languages after the first. A study that has none is refused."""
    if len(study.spec.languages) > 1:
        return study.spec.languages[1:]
    raise BystanderError(
        f"The study {quote(study.slug)} has one language. List more in its file, as in 'languages: [en, de]', and run: "
        "bystander study update FILE"
    )


def sheet_rows(study: Study) -> Rows:
    header = ("place", study.spec.languages[0], *other_languages(study))
    rows = ((passage.place, passage.source, *passage.translations.values()) for passage in passages(study))
    return chain([header], rows)


def read_sheet(study: Study, path: Path) -> Amendment:
    """The amendment that a returned sheet asks for.

    An empty cell leaves its translation as it is, so each translator can return a sheet of their own.
    """
    first, wanted = study.spec.languages[0], other_languages(study)
    table = Table(path, ("place", first))
    languages = [language for language in wanted if language in table.columns]
    if not languages:
        table.fault(table.header_line, f"The header needs a column for one of these languages: {', '.join(wanted)}.")
    known = {composed(passage.place): passage for passage in passages(study)}
    translations = {language: dict(texts) for language, texts in study.spec.translations.items()}
    columns: dict[int, dict[str, str]] = {}  # by item
    given: dict[tuple[str, str], str] = {}  # by place and language
    listing = option_columns(study.spec)
    for line, row in table:
        passage = known.get(composed(row["place"]))
        if passage is None or loosely(composed(unguard(row[first]))) != loosely(composed(passage.source)):
            table.fault(line, unmatched_row_problem(row["place"], passage, first))
            continue
        for language in languages:
            if not row[language]:
                continue
            text, held = composed(unguard(row[language])), passage.translations[language].strip()
            problem = problem_with(text, passage) or (passage.column in listing and options_problem(text, passage))
            if given.setdefault((passage.place, language), text) != text:
                table.fault(line, f"Column {language}: an earlier row translates {quote(passage.place)} differently.")
            elif problem:
                table.fault(line, f"Column {language}: {problem}")
            elif text == composed(held):
                continue
            elif passage.item:
                columns.setdefault(passage.item.pk, dict(passage.item.columns))[f"{passage.column}.{language}"] = text
            else:
                translations.setdefault(language, {})[passage.place] = text
    table.raise_faults()
    for language, texts in translations.items():
        # A row that had borrowed its words from one that is now reworded keeps what the sheet says.
        after = texts_in_language(study.spec.model_copy(update={"translations": translations}), language)
        for place, text in after.items():
            if given.get((place, language), text) != text:
                texts[place] = given[place, language]
    spec = study.spec.model_copy(update={"translations": translations})
    for (_, index, _), message in gold_translation_problems(spec):
        table.fault(None, f"For the gold item {quote(spec.checks[int(index)].key)}, {message}")
    table.raise_faults()
    return Amendment(study, spec, columns)


def options_problem(text: str, passage: Passage) -> str:
    """What is wrong with a translation of an item's own options, if anything."""
    try:
        options_in(passage.source, text)
    except ValueError as problem:
        return f"{problem}."
    return ""


def unmatched_row_problem(place: str, passage: Passage | None, first: str) -> str:
    if passage is None:
        return f"Column place: this study has no text at {quote(place)}."
    return f"Column {first}: this is not the study's text at {quote(place)}. Was one column sorted, or the text edited?"


def problem_with(text: str, passage: Passage) -> str:
    if len(text) > limits.ITEM_CHARACTERS:
        return f"the text is over the limit of {limits.ITEM_CHARACTERS:,} characters."
    return "" if passage.item else placeholder_mismatch(passage.source, text)
