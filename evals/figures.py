"""The page of measured figures, in which each measuring command rewrites its own section."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

PAGE = Path("docs/figures.md")

_PACKAGES = ("wellkept", "chromadb", "mem0ai", "spacy", "onnxruntime", "sentence-transformers", "torch")
_MARKUP = re.compile(r"[\\|<`*\[]")


def write_section(heading: str, body: str, *, command: str, method: str = "", page: Path = PAGE) -> None:
    """Replace the page's section with this heading, or add it at the end.

    Args:
        heading: The section's subject, which also names it for links.
        body: The figures, as Markdown without second-level headings. `table` makes a table.
        command: What to run to measure them again.
        method: What was measured and on what data, in a sentence or two.
        page: The file, which is made if it is missing.
    """
    parts = [f"## {heading}", method, body.strip(), f"Measured by `{command}` on {environment()}."]
    section = "\n\n".join(filter(None, parts))
    old = page.read_text("utf-8") if page.exists() else "# Figures\n"
    sections = [each.strip() for each in re.split(r"(?m)^(?=## )", old)]
    headings = [each.partition("\n")[0] for each in sections]
    place = headings.index(parts[0]) if parts[0] in headings else len(sections)
    sections[place : place + 1] = [section]
    page.write_text("\n\n".join(sections) + "\n", "utf-8")


def table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A Markdown table, whose cells are shown as plain text."""
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(literal(str(cell)) for cell in line) + " |" for line in lines)


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})"


def literal(text: str) -> str:
    """The text on one line, with Markdown's marks escaped."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def environment() -> str:
    """The processor and the versions that a figure depends on."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} cores of {name}; Python {platform.python_version()}, " + ", ".join(map(_installed, _PACKAGES))


def _installed(package: str) -> str:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f"no {package}"
