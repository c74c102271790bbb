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
    "No extras, and neither torch nor sentence-transformers. Each process starts with an empty model cache, and its "
    "peak is resident memory with its children's, the exports included. One adds 260 short messages and checks 52 "
    "rewrites, which loads every model. Another searches those messages 520 times, and asks for 260 contexts."
)


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


def peak(command: list[str | Path], folder: Path) -> float:
    """Sampled, since an export's process has ended before its parent does."""
    shutil.rmtree(cache := folder / "cache", ignore_errors=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("WELLKEPT_", "PYTHON"))}
    environment |= {"WELLKEPT_CACHE": str(cache), "HF_HOME": str(folder / "hub")}
    highest = 0.0
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            highest = max(highest, peak_megabytes(process.pid) or 0)
            time.sleep(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return highest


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
        rows = [("Peak of the demo", peak([prefix / "bin/wellkept", "demo"], folder), "")]
        rows.insert(0, ("The install, after the demo has run", megabytes(prefix), "under 600"))
        for work, steps, bar in ("adds", _ADD + _CHECK, "under 1,000"), ("searches", _SEARCH, "under 400"):
            program = f"{_OPEN}{steps}memory.close()"
            highest = peak([prefix / "bin/python", "-c", program, texts], folder)
            rows.append((f"Peak of a process that {work}", highest, bar))
    body = table(["Measure", "MB", "Target"], [(name, round(size), bar) for name, size, bar in rows])
    print(body)
    write_section("The light install", body, command="python -m wellkept.evals.light_install", method=_METHOD)


if __name__ == "__main__":
    main()
