"""All that the commands print. Text is shown as text: never as markup, never as an escape sequence."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import typer

# Controls other than tab and newline, line separators, marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST_PADDING = 48


def safe(text: str) -> str:
    """The text with everything that a terminal would obey spelt out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def cell(value: object) -> str:
    """A value on one line, so that it cannot pose as another row. Times are local."""
    if isinstance(value, datetime):
        return value.astimezone().isoformat(" ", "minutes")[:16]
    return "" if value is None else safe(str(value)).replace("\n", "\\n").replace("\t", " ")


def say(text: str = "") -> None:
    """Print a result."""
    print(safe(text), flush=True)


def note(text: str) -> None:
    """Print to stderr what is no part of the result."""
    print(safe(text), file=sys.stderr, flush=True)


def heading(text: str) -> None:
    typer.secho(safe(text), bold=True)


def show_json(value: object) -> None:
    """Print one JSON document. Results and times may be anywhere in it; an iterator is streamed as a list."""
    if isinstance(value, Iterator):
        started = False
        for item in value:
            print(",\n" if started else "[", json_line(item), sep="", end="")
            started = True
        print("]" if started else "[]", flush=True)
    else:
        print(json_line(value), flush=True)


def json_line(value: object) -> str:
    """JSON that is exact, and safe to print whatever the terminal's encoding."""
    from pydantic_core import to_jsonable_python

    narrow = (sys.stdout.encoding or "").lower() not in ("utf-8", "utf8")
    text = json.dumps(value, ensure_ascii=narrow, default=to_jsonable_python)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "Nothing found.") -> None:
    """Print rows under headings. On a terminal the last column wraps; elsewhere each row is one line."""
    cells = [[cell(value) for value in row] for row in rows]
    if cells:
        _columns([[column.upper() for column in columns], *cells], headed=True)
    else:
        note(empty)


def fields(values: dict[str, Any]) -> None:
    """Print each name beside its value, leaving out those that have none."""
    _columns([[cell(name), cell(value)] for name, value in values.items() if value is not None], headed=False)


def _columns(rows: list[list[str]], *, headed: bool) -> None:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    widths = [min(max(map(cell_len, column)), _WIDEST_PADDING) for column in list(zip(*rows, strict=True))[:-1]]
    indent, console = sum(widths) + 2 * len(widths), Console()
    room = console.width - indent if sys.stdout.isatty() else 0
    for number, (*first, last) in enumerate(rows):
        start = "".join(
            text + " " * (max(width - cell_len(text), 0) + 2) for text, width in zip(first, widths, strict=True)
        )
        if room >= 20 and cell_len(last) > room:
            last = ("\n" + " " * indent).join(line.plain.rstrip() for line in Text(last).wrap(console, room))
        (heading if headed and not number else print)((start + last).rstrip())
    sys.stdout.flush()


def confirm(question: str, yes: bool) -> None:
    """Stop unless the user agrees. Only a terminal is asked: a script means what it says."""
    if not yes and sys.stdin is not None and sys.stdin.isatty():
        typer.confirm(cell(question), abort=True, err=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on stderr, if that is a terminal, and the function `(done, total)` that moves it."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task(cell(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
