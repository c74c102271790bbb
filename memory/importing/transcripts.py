"""Detects a transcript's format, and reads its messages."""

from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Protocol, Self

from wellkept.importing.decoding import encoding_of
from wellkept.importing.readers import chatgpt, claude_code, codex, pi, plain
from wellkept.importing.readers.fields import Fields
from wellkept.importing.rows import Row, rows
from wellkept.importing.source import Remarks, Source, UnknownFormat, Unreadable, located
from wellkept.importing.threads import Threads, Turn

# How many rows of other kinds may come before the first that shows the format.
_LOOKAHEAD = 100


class Reader(Protocol):
    def read(self, row: Row) -> None:
        """Adds the row's messages to the threads that the reader was made with, or skips it there."""


class Format(NamedTuple):
    name: str
    recognises: Callable[[Fields], bool]
    # None for wellkept's own exports, which are loaded row for row.
    reader: Callable[[Threads], Reader] | None


_FORMATS = (
    Format("wellkept export", lambda row: row.get("type") == "wellkept", None),
    Format("ChatGPT", chatgpt.recognises, chatgpt.ChatGPT),
    Format("Codex", codex.recognises, codex.Codex),
    Format("Claude Code", claude_code.recognises, claude_code.ClaudeCode),
    Format("Pi", pi.recognises, pi.Pi),
    Format("Eino", pi.is_header, pi.Pi),
    Format("message lines", pi.is_wrapped, pi.Pi),
    Format("role and content", plain.recognises, plain.Plain),
)


class Transcript:
    """A file of a known format. Making one raises `UnknownFormat` or `Unreadable` for any other."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.encoding = encoding_of(source)
        self.format = self._detect()

    def watched(self, watch: Callable[[int], None]) -> Self:
        """The same file, which tells `watch` how many bytes have been read."""
        twin = copy(self)
        twin.source = replace(self.source, watch=watch)
        return twin

    def rows(self, remarks: Remarks | None = None) -> Iterator[Row]:
        return rows(self.source, self.encoding, remarks or Remarks())

    def turns(self, remarks: Remarks | None = None) -> Iterator[Turn]:
        """Every message in order, unredacted, in flat memory. A bad row raises `Unreadable` when it is reached."""
        assert self.format.reader
        with closing(Threads(remarks or Remarks(), self.source.date_order)) as threads:
            reader = self.format.reader(threads)
            for row in self.rows(threads.remarks):
                with located(row.place):
                    try:
                        reader.read(row)
                    except RecursionError:
                        raise Unreadable(f"{row.place}: nested too deeply") from None
                yield from threads.take(row.place)

    def _detect(self) -> Format:
        empty = True
        for row in islice(self.rows(), _LOOKAHEAD):
            empty = False
            value = row.value[0] if isinstance(row.value, list) and row.value else row.value
            if isinstance(value, dict) and (found := next((f for f in _FORMATS if f.recognises(value)), None)):
                return found
        names = ", ".join(format.name for format in _FORMATS)
        raise UnknownFormat("it is empty" if empty else f"it is in none of the known formats ({names})")
