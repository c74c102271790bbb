"""Hands wellkept's own exports to the code that wrote them."""

from pathlib import Path

from wellkept.facade import Memory
from wellkept.importing.report import Report
from wellkept.importing.transcripts import Transcript


def load(memory: Memory, export: Transcript, report: Report) -> None:
    memory.load(row.value for row in export.rows(report))


def read_markdown(memory: Memory, folder: Path, report: Report, *, dry_run: bool) -> None:
    pass
