"""Turns the YAML parser's complaint into the line to mend, and how to mend it."""

import json
import re

import yaml

from annotation.errors import counted

LINE_BREAK = re.compile(r"\r\n|[\n\r\x85\u2028\u2029]")  # as the parser counts them
# The indent, any dashes, any key, and the rest.
LINE = re.compile(r"(?P<indent> *)(?P<dashes>(?:- +)*)(?:(?P<key>[\w.<-]+) *:(?: +|$))?(?P<value>.*)")
NO_SPACE_AFTER_COLON = re.compile(r" *(?:- +)*(?P<key>[\w.]+):(?!//)(?P<value>\S.*)")
NO_SPACE_AFTER_DASH = re.compile(r" *-[^\s-]")
EXAMPLE_CHARACTERS = 100

Advice = tuple[int, str]  # a line, counted from 0, and what to do there


def advice_for(error: yaml.MarkedYAMLError, text: str) -> tuple[int | None, str]:
    """The line's number and a message. The parser's own words are the last resort."""
    if error.problem_mark is None:
        return None, f"This is not valid YAML: {error.problem}."
    complaint = ParserComplaint(error, text)
    index, message = (
        complaint.odd_space()
        or complaint.missing_space()
        or complaint.unclosed_quote()
        or complaint.misused_sign()
        or complaint.within_brackets()
        or complaint.wrong_indent()
        or complaint.unquoted_text()
    )
    return index + 1, message


def in_quotes(text: str) -> str:
    """The text in quotes, as it should be typed, and cut short if it is long."""
    shown = text if len(text) <= EXAMPLE_CHARACTERS else text[:EXAMPLE_CHARACTERS] + "…"
    return json.dumps(shown, ensure_ascii=False)


def parts_of(line: str) -> re.Match[str]:
    parts = LINE.match(line)
    assert parts  # every part is optional
    return parts


class ParserComplaint:
    """A parser's error, with the lines around it. Each method looks for one cause, and gives None if it is not that."""

    def __init__(self, error: yaml.MarkedYAMLError, text: str) -> None:
        assert error.problem_mark
        self.problem, self.context = error.problem or "", error.context or ""
        self.lines = LINE_BREAK.split(text)
        self.index, self.column = error.problem_mark.line, error.problem_mark.column
        self.start = error.context_mark.line if error.context_mark else self.index
        if "simple key" in self.context:  # it is noticed only on a later line
            self.index, self.column = self.start, 0
        self.line = self.line_at(self.index)
        self.parts = parts_of(self.line)
        self.above = [index for index in range(self.index - 1, -1, -1) if self.holds_something(index)]

    def line_at(self, index: int) -> str:
        return self.lines[index] if index < len(self.lines) else ""

    def holds_something(self, index: int) -> bool:
        return self.lines[index].strip()[:1] not in ("", "#")

    @property
    def is_before_the_value(self) -> bool:
        return self.column < self.parts.start("value") or self.column <= self.parts.end("indent")

    def odd_space(self) -> Advice | None:
        for index in (self.index, *self.above[:1]):
            is_at_a_tab = index == self.index and "'\\t'" in self.problem
            if is_at_a_tab or re.match(r" *(-|[\w.]+:)?[\t\xa0]", self.line_at(index)):
                return index, "YAML needs plain spaces, not tabs or no-break spaces. Replace those on this line."
        return None

    def missing_space(self) -> Advice | None:
        if "flow" in self.context or not self.is_before_the_value:
            return None
        for index in (self.index, *self.above[:1]):
            line = self.line_at(index)
            glued = NO_SPACE_AFTER_COLON.match(line)
            if glued:
                return index, f"Put a space after the colon of '{glued['key']}:'."
            if NO_SPACE_AFTER_DASH.match(line):
                return index, "Put a space after the dash."
        return None

    def unclosed_quote(self) -> Advice | None:
        """Looks for a quote that was left open. It runs on to the next one, so the parser stumbles further down."""
        message = "The quote that opens on this line is never closed. Close it, or put other quotes around the text."
        if "quoted scalar" in self.context and "escape" not in self.problem:
            return self.start, message
        for sign in "\"'":
            nearest = next((index for index in self.above if sign in self.lines[index]), None)
            if nearest is None or sign not in self.line[: self.column]:
                continue
            value = parts_of(self.lines[nearest])["value"]
            if value.startswith(sign) and value.count(sign) == 1 and self.parts["key"]:
                return nearest, message
        return None

    def misused_sign(self) -> Advice | None:
        if self.line.startswith("```"):
            return self.index, "Remove this line: backticks mark code in a chat or a document, and are no part of YAML."
        if "escape" in self.problem:
            return self.index, "Between double quotes, write a backslash twice. Or use single quotes."
        if "single document" in self.context:
            return self.index, "Remove this line: '---' starts a second document. Inside a text, indent it."
        if "duplicate anchor" in self.context:
            return self.index, f"Line {self.start + 1} already has an anchor of this name. Give this one another."
        if "undefined alias" in self.problem:
            name = self.problem.rpartition(" ")[2].strip("'")[:EXAMPLE_CHARACTERS]
            return self.index, f"No line above has the anchor &{name}. If *{name} is text, put quotes around this text."
        return None

    def within_brackets(self) -> Advice | None:
        if "flow" not in self.context:
            return None
        if self.is_before_the_value and (self.start < self.index or not self.line.strip()):
            opened = f"the bracket or brace on line {self.start + 1}"
            return self.index, f"This is not valid YAML: close {opened}, or put a comma between its entries."
        if "stream end" in self.problem:
            return self.index, "This is not valid YAML: a bracket or brace is never closed."
        near = self.line[max(self.column - 25, 0) : self.column + 10].strip()
        return self.index, (
            f"Put quotes around this text: …{near}… Between brackets or braces, text needs them if it holds any of "
            ", ? : [ ] { }. Check too that a comma follows each entry."
        )

    def wrong_indent(self) -> Advice | None:
        if not self.is_before_the_value or not self.above or "cannot start any token" in self.problem:
            return None
        if not (self.parts["key"] or self.parts["dashes"]):
            return self.index, "If this line goes on with the text above, indent this line further. Or give it a key."
        model, column = self.line_to_match()
        indent = self.parts.end("indent")
        if column == indent:
            return self.index, "Indent this line as far as the others of its list or block."
        advice = (
            f"Indent this line by {counted(column, 'space')}, not {indent}, so that it lines up with line {model + 1}."
        )
        if "mapping values" in self.problem:
            advice += " If it goes on with the text above, put quotes around the whole text."
        return self.index, advice

    def line_to_match(self) -> tuple[int, int]:
        """The line above that this one most likely belongs with, and the column at which it would then start."""
        above = [(index, parts_of(self.lines[index])) for index in self.above]
        is_list_entry = bool(self.parts["dashes"])
        telling_part = "dashes" if is_list_entry else "key"
        same_kind = [(index, parts) for index, parts in above if parts[telling_part]]
        same_key = [(index, parts) for index, parts in same_kind if parts["key"] == self.parts["key"]]
        index, parts = (same_key or same_kind or above)[0]
        return index, parts.end("indent" if is_list_entry else "dashes")

    def unquoted_text(self) -> Advice:
        key, value = self.parts["key"], self.parts["value"].strip()
        if not value:
            return self.index, f"This is not valid YAML: {self.problem}."
        if value[0] + value[-1] in ("“”", "‘’", "„“", "''", '""'):
            value = value[1:-1]
        start = f"{key}: " if key else self.parts["dashes"]
        return self.index, f"Put quotes around this text, with straight marks: {start}{in_quotes(value)}"
