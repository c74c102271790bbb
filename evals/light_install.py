"""Makes the light install in a scratch folder, and writes its size and memory to docs/figures.md.

Run it in a checkout, on Linux, with uv on the path. It uses the network.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from wellkept.evals.figures import table, write_section
from wellkept.evals.speed.process import peak_megabytes

_OPEN = """
import json, sys
from wellkept import Memory
from wellkept.evals.rewrites import is_verified
rows = [json.loads(line) for line in open(sys.argv[1], encoding="utf-8")][:260]
memory = Memory("store")
"""
_ADD = """
for number, row in enumerate(rows):
    memory.add(row["context"], user="lin", session=str(number // 20))
"""
_SEARCH = """
for row in rows:
    memory.search(row["text"], user="lin"), memory.search_messages(row["text"], user="lin")
    memory.context(row["text"], user="lin")
"""
_CHECK = """
for row in rows[::5]:
    is_verified(row["text"], row["quote"], row["context"])
"""
_METHOD = (
    "No extras, and neither torch nor sentence-transformers. Each process starts with an empty model cache. Its peak "
    "is resident memory with its children's, the exports included, sampled 20 times a second. The sum of their own "
    "peaks misses nothing, but counts the English large model together with the export of the Chinese one, before "
    "which it is freed. One adds 260 short messages and checks 52 rewrites, which loads every model. Another searches "
    "those messages 520 times, and asks for 260 contexts."
)


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


def peak(command: list[str | Path], folder: Path) -> list[int]:
    """The most held at once, and the sum of the peaks. Sampled, since an export ends before its parent does."""
    shutil.rmtree(cache := folder / "cache", ignore_errors=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("WELLKEPT_", "PYTHON"))}
    environment |= {"WELLKEPT_CACHE": str(cache), "HF_HOME": str(folder / "hub")}
    highest = dict.fromkeys(("VmRSS", "VmHWM"), 0.0)
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            highest = {field: max(most, peak_megabytes(process.pid, field) or 0) for field, most in highest.items()}
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return list(map(round, highest.values()))


def main() -> None:
    texts = Path("training/heldout/rewrites-tuning.jsonl").resolve()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        prefix, source = folder / "venv", folder / "source"
        # A build leaves files in its folder.
        shutil.copytree(".", source, ignore=shutil.ignore_patterns(".*", "build", "tests", "__pycache__"))
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, prefix], check=True)
        install = ["uv", "pip", "install", "--quiet", "--python", str(prefix), "--excludes", "-", str(source)]
        subprocess.run(install, input=b"sentence-transformers", check=True)
        rows = [["Peak of the demo", *peak([prefix / "bin/wellkept", "demo"], folder), ""]]
        rows.insert(0, ["The install, after the demo has run", round(megabytes(prefix)), "", "under 600"])
        for work, steps, bar in ("adds", _ADD + _CHECK, "under 1,000"), ("searches", _SEARCH, "under 400"):
            program = f"{_OPEN}{steps}memory.close()"
            highest = peak([prefix / "bin/python", "-c", program, texts], folder)
            rows.append([f"Peak of a process that {work}", *highest, bar])
    body = table(["Measure", "MB", "Sum of each process's peak", "Target"], rows)
    print(body)
    write_section("The light install", body, command="python -m wellkept.evals.light_install", method=_METHOD)


if __name__ == "__main__":
    main()
