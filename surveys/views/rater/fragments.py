"""Caches the one costly part of a rater's page that is the same for everyone: its questions, not yet answered."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from annotation.limits import MEGABYTE
from annotation.questions.controls import Control
from annotation.questions.instrument import Section
from surveys.flow.forms import PageForm
from surveys.views.rater.stand_ins import names_piped_into, stand_ins_for, with_stand_ins, with_words


@dataclass(frozen=True)
class BlankForm:
    """Stands in a template for a `PageForm` in which nothing has been entered."""

    html: SafeString
    errors: Sequence[Control] = ()


class WatchedColumns(Mapping[str, str]):
    """An item's columns, with a note of which have been read."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self._columns = columns
        self.names_read: set[str] = set()

    def __getitem__(self, name: str) -> str:
        self.names_read.add(name)
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


class BlankFormCache:
    """Holds rendered questions in this process, and starts afresh when they reach `limit` bytes.

    Two items share an entry if they agree in the columns that the questions read, such as `actor`, or differ only in
    words that have `stand_ins`. Nothing about a rater is passed in, so nothing of one can reach another's page.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.clear()

    def clear(self) -> None:
        self.size = 0
        self._names_piped: dict[Hashable, list[str]] = {}
        self._names_read: dict[Hashable, list[str]] = {}
        self._html: dict[Hashable, bytes] = {}  # as text, one curly quote would double its size

    def form(self, sections: Sequence[Section], piped: Mapping[str, str], sections_key: Hashable) -> BlankForm:
        """The questions in the active language. `sections_key` must differ whenever `sections` do."""
        names = self._names_piped.get(sections_key)
        if names is None:
            names = self._names_piped[sections_key] = names_piped_into(sections)
        stand_ins = stand_ins_for(names, piped)
        wording = (sections_key, get_language(), stand_ins)
        stored = self._html.get(entry_key(wording, self._names_read.get(wording, []), piped))
        if stored is None:
            columns = WatchedColumns(piped)
            form = PageForm(with_stand_ins(sections, stand_ins) if stand_ins else sections, columns)
            stored = render_to_string("rater/questions.html", {"form": form}).encode()
            self._keep(wording, sorted(columns.names_read), piped, stored)
        return BlankForm(SafeString(with_words(stored.decode(), stand_ins, piped)))

    def _keep(self, wording: Hashable, names: list[str], piped: Mapping[str, str], html: bytes) -> None:
        if self.size + len(html) > self.limit:
            self.clear()
        if len(html) <= self.limit:
            self._names_read[wording] = names
            self._html[entry_key(wording, names, piped)] = html
            self.size += len(html)


def entry_key(wording: Hashable, names: Sequence[str], piped: Mapping[str, str]) -> Hashable:
    return wording, tuple((name, piped.get(name)) for name in names)


BLANK_FORMS = BlankFormCache(limit=16 * MEGABYTE)
