"""Checks the chats, pairs and images of a study's items and gold items, as its file is read."""

from collections.abc import Iterator

from annotation import limits
from annotation.errors import counted, quote, suggest
from annotation.files.file_warnings import warn_about_file
from annotation.files.study_file.shape import Problem
from annotation.files.tables.reading import Row, Table
from annotation.items.content import is_plain
from annotation.items.images.cleaning import CleanImage
from annotation.items.images.sources import ImageFolder, ImageSource
from annotation.items.rules import CellRules, needed_columns
from annotation.spec import StudySpec
from annotation.spec.checks import ExtraItem
from annotation.studies.texts import translated

OWN_COLUMNS = ("id", "text", "scenario")


class ItemParts:
    """With no `source`, images are looked for beside the items. With no `spec`, as when it has faults, nothing is."""

    def __init__(self, spec: StudySpec | None, source: ImageSource | None = None) -> None:
        self.spec, self.source = spec, source
        self._rules: CellRules | None = None
        self._without_image = 0

    @property
    def images(self) -> dict[str, CleanImage]:
        return self._rules.images.found if self._rules else {}

    def start(self, table: Table) -> list[Problem]:
        """Readies `row_problems` for this table. Returns the study file's own problems."""
        spec = self.spec
        if spec is None or is_plain(spec):
            return []
        missing = list(column_problems(spec, table.columns))
        if missing:
            return missing
        self._rules = CellRules(spec, spec.languages, self.source or ImageFolder(table.path.parent))
        return list(gold_problems(spec, self._rules))

    def row_problems(self, row: Row) -> list[str]:
        if self._rules is None:
            return []
        self._without_image += row.get(self._rules.spec.image) == ""
        return self._rules.problems(row)

    def warn(self, table: Table) -> None:
        """Once the rows are read, says what raters will see that the researcher may not expect."""
        if self._without_image:
            message = f"No image is named for {counted(self._without_image, 'item')}, so none is shown there."
            warn_about_file(table.path, None, message)
        scaled = [name for name, image in self.images.items() if image.is_scaled_down]
        if scaled:
            warn_about_file(
                table.path,
                None,
                f"People and models get {counted(len(scaled), 'image')}, such as {quote(scaled[0])}, scaled down to "
                f"at most {limits.IMAGE_PIXELS / 1e6:g} million pixels, and {limits.IMAGE_SIDE:,} on a side.",
            )


def column_problems(spec: StudySpec, columns: list[str]) -> Iterator[Problem]:
    needed = needed_columns(spec)
    for name, key in needed.items():
        if name in OWN_COLUMNS:
            yield (key,), f"cannot be the column {quote(name)}, which has a meaning of its own. Use another column."
        elif name not in columns:
            purpose = "" if name in (*spec.pair, spec.image) else ", to describe each image for those who cannot see it"
            others = [column for column in columns if column not in needed]
            yield (key,), f"the items need a column {quote(name)}{purpose}.{suggest(name, others)}"


def gold_problems(spec: StudySpec, rules: CellRules) -> Iterator[Problem]:
    """A gold item must look like the others, so it has the same parts, in each language."""
    seen: set[Problem] = set()
    for language in spec.languages:
        is_first = language == spec.languages[0]
        for index, check in enumerate((spec if is_first else translated(spec, language)).checks):
            for problem in problems_of_gold_item(check.extra_item, rules) if check.extra_item else ():
                if (("checks", index), problem) not in seen:
                    seen.add((("checks", index), problem))
                    yield ("checks", index), problem if is_first else f"In {quote(language)}: {problem}"


def problems_of_gold_item(item: ExtraItem, rules: CellRules) -> list[str]:
    missing = [name for name in needed_columns(rules.spec) if name not in item.columns]
    if missing:
        return [f"needs {quote(name)} among its columns, as every other item has it." for name in missing]
    return rules.problems(item.columns | {"text": item.text})
