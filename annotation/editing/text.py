"""Changes one key of a study file at a time, and leaves the rest of the researcher's text as it is."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

import yaml

from annotation.files.yaml.size_limits import compose
from annotation.models import Study, StudyText
from annotation.spec import StudySpec
from annotation.spec.recruitment import EARLY_OUTCOMES
from annotation.studies.lifecycle import new_code

WORD_AS_A_VALUE = re.compile(r"""(?<=[\s"'=])[\w-]+(?![\w:-])""")


class PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


PlainDumper.add_representer(str, PlainDumper.represent_text)


@lru_cache(maxsize=2)  # one request asks about the same text several times
def top_level(text: str) -> yaml.MappingNode | None:
    """The YAML node of the file's top-level keys, or None if the text has none."""
    try:
        root = compose(text)
    except (yaml.YAMLError, ValueError, OverflowError):
        return None
    return root if isinstance(root, yaml.MappingNode) else None


def find_entry(text: str, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    """The nodes of a top-level key and its value, in a file that may have any fault."""
    root = top_level(text)
    if root:
        for name, value in root.value:
            if name.value == key:
                return name, value
    return None


def get_key(text: str, key: str) -> str:
    """A top-level value that is plain text, or else empty."""
    entry = find_entry(text, key)
    value = entry[1].value if entry else None
    return value.strip() if isinstance(value, str) else ""


def line_of_key(text: str, key: str) -> int | None:
    entry = find_entry(text, key)
    return int(entry[0].start_mark.line) + 1 if entry else None


def set_key(text: str, key: str, value: Any) -> str:
    """Sets a top-level key, or with None removes it. Text that is not YAML comes back as it is."""
    root = top_level(text)
    if root is None:
        return text if text.strip() or value is None else as_yaml({key: value})
    if not is_in_lines(root):
        return rewrite_with_key(text, key, value)
    entry = "" if value is None else as_yaml({key: value})
    for name, old in root.value:
        is_on_one_line = name.start_mark.line == old.end_mark.line and entry.count("\n") == 1
        if name.value == key and is_on_one_line:  # a comment on the line stays
            return text[: name.start_mark.index] + entry.rstrip("\n") + text[old.end_mark.index :]
    return set_entry(text, key, entry)


def is_in_lines(root: yaml.MappingNode) -> bool:
    """Whether each key starts a line of its own, which in JSON it does not."""
    return not (root.flow_style or any(name.start_mark.column for name, _ in root.value))


def spans_of(text: str, root: yaml.MappingNode) -> dict[str, slice]:
    """The whole lines of each top-level entry. The comments and blank lines before a key belong to neither."""
    starts = [name.start_mark.index for name, _ in root.value] + [root.end_mark.index]
    spans: dict[str, slice] = {}
    for (name, _), (start, end) in zip(root.value, pairwise(starts), strict=True):
        lines = text[start:end].splitlines(keepends=True)
        while len(lines) > 1 and (lines[-1].startswith("#") or not lines[-1].strip()):
            end -= len(lines.pop())
        spans.setdefault(str(name.value), slice(start, end))
    return spans


def entries_of(text: str) -> dict[str, str]:
    """Each top-level key with its value, as it was typed. Nothing, if the text is not laid out in lines."""
    root = top_level(text)
    if root is None or not is_in_lines(root):
        return {}
    return {key: text[span].removesuffix("\n") + "\n" for key, span in spans_of(text, root).items()}


def set_entry(text: str, key: str, entry: str) -> str:
    """Replaces a top-level key and its value with `entry`, which is whole lines, or empty to remove the key."""
    root = top_level(text)
    if root is None:
        return text
    span = spans_of(text, root).get(key)
    if span:
        return text[: span.start] + entry + text[span.stop :]
    end = root.end_mark.index
    return text[:end].removesuffix("\n") + "\n" + entry + text[end:]


def rewrite_with_key(text: str, key: str, value: Any) -> str:
    """Sets a key by writing the whole file out again, which loses its comments."""
    try:
        data = yaml.load(text, yaml.BaseLoader) | {key: value}
    except yaml.YAMLError:
        return text
    kept = {name: entry for name, entry in data.items() if entry is not None}
    return yaml.safe_dump(kept, sort_keys=False, allow_unicode=True)


def as_yaml(data: dict[str, Any]) -> str:
    return yaml.dump(data, Dumper=PlainDumper, sort_keys=False, allow_unicode=True, width=100)


def with_new_codes(text: str, original: Study) -> str:
    """Gives a copy completion codes of its own, or the original's raters could claim to have done it.

    A code in a link changes with the rest.
    """
    entry = find_entry(text, "completion")
    if entry is None:
        return text
    completion = original.spec.completion
    codes = {completion.exit_for(outcome).code for outcome in EARLY_OUTCOMES} | {completion.code}
    fresh = {code: new_code() for code in codes if code}
    _, value = entry
    start, end = value.start_mark.index, end_of(value)
    renewed = WORD_AS_A_VALUE.sub(lambda word: fresh.get(word[0], word[0]), text[start:end])
    return text[:start] + renewed + text[end:]


def end_of(node: yaml.Node) -> int:
    """Where a node's own text ends. YAML's end of a block lies past the comments that belong to the next key."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        last = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return end_of(last) if last.start_mark.index > node.start_mark.index else node.end_mark.index
    return int(node.end_mark.index)


def changed_keys(old: StudySpec, new: StudySpec) -> list[str]:
    return [key for key in StudySpec.model_fields if getattr(old, key) != getattr(new, key)]


def study_text(study: Study, spec: StudySpec | None = None) -> str:
    """The study's file: as it was typed, if it was, with whatever has changed since written in."""
    spec = spec or study.spec
    given = spec.model_dump(mode="json", exclude_defaults=True)
    typed = StudyText.objects.filter(study=study).first()
    if typed is None:
        first = [key for key in ("slug", "title", "items") if key in given]
        return as_yaml({key: given[key] for key in (*first, *given)})
    text = typed.text
    for key in changed_keys(StudySpec.model_validate_json(typed.spec_json), spec):
        text = set_key(text, key, given.get(key))
    return text
