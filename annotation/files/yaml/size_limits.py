"""Parses YAML, and stops as soon as its aliases would unfold to more than can be held."""

from typing import Any, NamedTuple

import yaml

MAX_VALUES = 200_000
MAX_CHARACTERS = 5_000_000
MAX_KEY_CHARACTERS = 2_000  # a key is repeated in the name of everything under it
MAX_DEPTH = 40
TOO_DEEP = "The file is nested too deeply, or an alias refers to itself."


class TooLargeError(yaml.YAMLError):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class NodeSize(NamedTuple):
    values: int
    characters: int


class BoundedLoader(yaml.BaseLoader):
    """Counts an alias as all that it stands for."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.depth = self.values = self.characters = 0
        self.anchored: dict[str, NodeSize] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line = event.start_mark.line + 1
        before = NodeSize(self.values, self.characters)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooLargeError(TOO_DEEP, line)
        node: Any = super().compose_node(parent, index)
        self.depth -= 1
        is_text = isinstance(node, yaml.ScalarNode)
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        if is_text and is_key and len(node.value) > MAX_KEY_CHARACTERS:
            raise TooLargeError(f"This key is over the limit of {MAX_KEY_CHARACTERS:,} characters.", line)
        if not isinstance(event, yaml.AliasEvent):
            self.count(NodeSize(1, len(node.value) if is_text else 0), line)
            if event.anchor:
                own_size = NodeSize(self.values - before.values, self.characters - before.characters)
                self.anchored[event.anchor] = own_size
        elif event.anchor in self.anchored:
            self.count(self.anchored[event.anchor], line)
        else:
            raise TooLargeError(TOO_DEEP)
        return node

    def count(self, size: NodeSize, line: int) -> None:
        self.values += size.values
        self.characters += size.characters
        if self.values > MAX_VALUES:
            raise TooLargeError(f"With its aliases unfolded, the file has over {MAX_VALUES:,} values.", line)
        if self.characters > MAX_CHARACTERS:
            message = f"With its aliases unfolded, the file is over the limit of {MAX_CHARACTERS:,} characters."
            raise TooLargeError(message, line)


def compose(text: str) -> yaml.Node | None:
    root: yaml.Node | None = yaml.compose(text, BoundedLoader)
    return root
