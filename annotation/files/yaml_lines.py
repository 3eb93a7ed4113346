"""Reads YAML so that every scalar is the text that was typed, and every value knows its line."""

from pathlib import Path
from typing import Any

import yaml

from annotation import limits
from annotation.errors import Fault, quote
from annotation.files.text import open_text, unreadable
from annotation.instrument import storable

Location = tuple[str | int, ...]

MAX_VALUES = 200_000  # aliases can make a small file unfold without end
MERGE_KEY = "<<"


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.faults: list[Fault] = []
        self._lines: dict[Location, int] = {}
        self._values_read = 0
        try:
            root = self._compose()
            if not isinstance(root, yaml.MappingNode):
                raise unreadable(path, "Expected lines of the form 'key: value'.", 1)
            self.data: dict[str, Any] = self._convert(root, ())
        except RecursionError:
            raise unreadable(path, "The file is nested too deeply, or an alias refers to itself.") from None

    def line_of(self, location: Location) -> int:
        """The line of a value or, when it is missing, of what should have held it."""
        while location and location not in self._lines:
            location = location[:-1]
        return self._lines.get(location, 1)

    def _compose(self) -> yaml.Node | None:
        text = open_text(self.path, limits.STUDY_FILE_BYTES).read()
        try:
            root: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            start = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
            advice = " YAML needs plain spaces, not tabs or no-break spaces." if {"\t", "\xa0"} & set(text) else ""
            line = error.problem_mark.line + 1 if error.problem_mark else None
            raise unreadable(self.path, f"This is not valid YAML: {error.problem}{start}.{advice}", line) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise unreadable(self.path, "Remove the invisible control character on this line.", line) from None
        except (ValueError, OverflowError):
            raise unreadable(self.path, "A backslash escape in quoted text names no character.") from None
        return root

    def _convert(self, node: yaml.Node, location: Location) -> Any:
        self._values_read += 1
        if self._values_read > MAX_VALUES:
            raise unreadable(self.path, f"With its aliases unfolded, the file has over {MAX_VALUES:,} values.")
        self._lines.setdefault(location, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(child, (*location, index)) for index, child in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, location)
        return text_of(node)

    def _convert_mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                self.faults.append(Fault(str(self.path), line, "Put quotes around text that starts with a brace."))
            elif (key := text_of(key_node)) in own:
                self.faults.append(Fault(str(self.path), line, f"The key {quote(key)} is given twice."))
            elif key == MERGE_KEY and isinstance(value_node, yaml.MappingNode):
                merged = self._convert(value_node, location)
            else:
                self._lines[(*location, key)] = line
                own[key] = self._convert(value_node, (*location, key))
        return merged | own


def text_of(node: yaml.Node) -> str:
    """JSON writers escape an emoji as two halves, which YAML leaves apart."""
    return storable(str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
