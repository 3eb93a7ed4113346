"""Finds text that is valid YAML but is not read as its author most likely meant it."""

import re
from collections.abc import Iterator
from itertools import pairwise

import yaml

from annotation.errors import quote
from annotation.files.yaml.advice import in_quotes

Trap = tuple[yaml.Node, str]

COMMENT = re.compile(r"( +)#([^\r\n]*)")
SWALLOWED_WORD = re.compile(r"(?:!(?!!)|&)\S*")
NUMBERED_LABEL = re.compile(r"-?\d+:[^\W\d]")
ADVERB = re.compile(r"\w+ly|never|always|sometimes|often|once")  # as in "Yes, definitely"
YES_AND_NO = ("yes", "no")
LISTS_OF_WORDING = ("options", "levels")
KEYS_OF_WORDING = ("text", "hint", "label", "title")


def traps_in(root: yaml.Node, text: str) -> Iterator[tuple[int, str]]:
    """Each trap's line, and a message that says how to mend it. `text` is what `root` was parsed from."""
    for node, message in TrapSearch(text).within(root, ""):
        yield node.start_mark.line + 1, message


def is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style is None


def is_absent(node: yaml.Node) -> bool:
    return is_plain(node) and not node.value


def is_wording(value: str) -> bool:
    """Whether it reads as words, and not as a number, a code or a keyword, which a comment may well follow."""
    return " " in value or (value.isalpha() and not value.islower())


def is_phrase(node: yaml.Node) -> bool:
    return is_plain(node) and (" " in node.value or bool(ADVERB.fullmatch(node.value)))


def are_neighbours(first: str, second: str) -> bool:
    """Whether they are whole numbers next to each other, as the points of `{1: Never, 2, 3: Always}` are."""
    is_numbered = all(re.fullmatch(r"0|-?[1-9]\d{0,8}", text) for text in (first, second))
    return is_numbered and abs(int(first) - int(second)) == 1


class TrapSearch:
    """Walks a document once. Each method looks for one trap, and gives its message."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.seen: set[yaml.Node] = set()  # an alias is the same node again
        self.aliases = set(re.findall(r"\*([\w-]+)", text))

    def within(self, node: yaml.Node, key: str) -> Iterator[Trap]:
        if node in self.seen:
            return
        self.seen.add(node)
        if isinstance(node, yaml.MappingNode):
            if node.flow_style:
                yield from self.keys_without_values(node)
            for name, value in node.value:
                yield from self.within(value, name.value if isinstance(name, yaml.ScalarNode) else "")
        elif isinstance(node, yaml.SequenceNode):
            yield from self.split_entries(node, key)
            for entry in node.value:
                yield from self.within(entry, key)
        else:
            message = self.cut_by_comment(node, key) or self.swallowed_word(node) or self.joined_entries(node)
            if message:
                yield node, message

    def typed(self, first: yaml.Node, last: yaml.Node) -> str:
        return self.text[first.start_mark.index : last.end_mark.index]

    def cut_by_comment(self, node: yaml.Node, key: str) -> str:
        comment = COMMENT.match(self.text, node.end_mark.index)
        if not (comment and is_plain(node)):
            return ""
        if node.value and key not in KEYS_OF_WORDING and not is_wording(node.value):
            return ""
        gap, rest = comment[1], comment[2].rstrip()
        is_glued = rest[:1] not in ("", " ", "#")  # act #1, #MeToo
        is_unfinished = len(gap) == 1 and node.value[-1:] not in ("", ".", "?", "!")
        goes_on = rest.endswith("?") or re.match(r" (\d|of )", rest)  # the # of times
        if not (is_glued or (is_unfinished and goes_on)):
            return ""
        whole = (node.value + comment[0]).strip()
        return (
            f"A # after a space starts a comment, so this is read as {quote(node.value)}. Put quotes around the text, "
            f"as in {in_quotes(whole)}. If it is a comment, put two spaces before the # and one after."
        )

    def swallowed_word(self, node: yaml.Node) -> str:
        """Looks for a first word that YAML drops, as a tag if it starts with ! or as an anchor if it starts with &."""
        word = SWALLOWED_WORD.match(self.text, node.start_mark.index, node.end_mark.index)
        if not (word and is_plain(node)) or word[0][1:] in self.aliases:
            return ""
        typed = in_quotes(self.typed(node, node))
        return f"{quote(word[0])} is dropped from the start of this text. Put quotes around the text: {typed}"

    def joined_entries(self, node: yaml.Node) -> str:
        if not (is_plain(node) and re.search(r"\n +- ", self.typed(node, node))):
            return ""
        return (
            f"The lines below are joined to this one, as {quote(node.value)}. If they are entries of a list, line up "
            "their dashes. If they are one text, start it with | on a line of its own."
        )

    def keys_without_values(self, mapping: yaml.MappingNode) -> Iterator[Trap]:
        for key, value in mapping.value:
            if is_plain(key) and is_absent(value) and re.match(r"[^:]+:[^\d/]|[^:]*[^\d:]:\d", key.value):
                mended = quote(key.value.replace(":", ": ", 1))
                yield key, f"{quote(key.value)} is read as one value. Put a space after each colon, as in {mended}."
                return
        for (key, value), (next_key, next_value) in pairwise(mapping.value):
            if not (is_plain(key) and is_plain(value) and value.value and is_plain(next_key) and is_absent(next_value)):
                continue
            has_colon = next_value.start_mark.index > next_key.end_mark.index
            is_on_same_line = value.end_mark.line == next_key.start_mark.line
            if is_on_same_line and not has_colon and not are_neighbours(key.value, next_key.value):
                yield next_key, self.split_at_comma(value, next_key)

    def split_entries(self, sequence: yaml.SequenceNode, key: str) -> Iterator[Trap]:
        if key not in LISTS_OF_WORDING:
            return
        plain = [entry for entry in sequence.value if is_plain(entry)]
        if plain and all(NUMBERED_LABEL.match(entry.value) for entry in plain):
            yield plain[0], f"{quote(plain[0].value)} is read as one value. For labels, write {{1: Never, 2: Always}}."
        if not sequence.flow_style:
            return
        pairs = list(pairwise(sequence.value))
        has_spaced_commas = any(second.start_mark.index - first.end_mark.index > 1 for first, second in pairs)
        qualified = {first.value.casefold() for first, second in pairs if is_plain(first) and is_phrase(second)}
        qualifies_both = qualified.issuperset(YES_AND_NO)  # [Yes, I would, No, I would not]
        for first, second in pairs:
            if not (is_plain(first) and is_plain(second) and first.end_mark.line == second.start_mark.line):
                continue
            is_tight = second.start_mark.index - first.end_mark.index == 1
            is_one_number = has_spaced_commas and is_tight and (first.value[-1:] + second.value[:1]).isdecimal()
            goes_on = first.value[:1].isupper() and second.value[:1].islower()
            is_qualified_answer = qualifies_both and first.value.casefold() in YES_AND_NO
            is_one_phrase = (goes_on or is_qualified_answer) and is_phrase(second)
            is_in_curly_quotes = first.value.count("“") > first.value.count("”") and second.value.endswith("”")
            if is_one_number or is_one_phrase or is_in_curly_quotes:
                yield second, self.split_at_comma(first, second)

    def split_at_comma(self, first: yaml.Node, second: yaml.Node) -> str:
        stray, whole = quote(second.value), in_quotes(self.typed(first, second))
        return (
            f"The comma makes {stray} an entry of its own. If it belongs to the text before it, put quotes around "
            f"the text: {whole}. If not, put them around {stray}."
        )
