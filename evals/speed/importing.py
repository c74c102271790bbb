"""Peak memory and CPU time of `wellkept import` as a file grows: `python -m wellkept.evals.speed.importing 50 500`."""

import base64
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def _turns() -> Iterator[tuple[str, Any]]:
    """A coding agent's log, without end. Each tool result is 100 kB of test output and a screenshot of 400 kB."""
    rng = random.Random(0)
    for turn in count():
        output = "".join(f"tests/test_{rng.randrange(1000):03}.py {'.' * 53} [ 42%]\n" for _ in range(1_250))
        image = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(rng.randbytes(300_000)).decode()}
        parts = [{"type": "text", "text": output}, {"type": "image", "source": image}]
        yield "user", f"Run check {turn}"
        yield "assistant", [{"type": "tool_use", "id": f"t{turn}", "name": "Check", "input": {}}]
        yield "user", [{"type": "tool_result", "tool_use_id": f"t{turn}", "content": parts}]
        yield "assistant", "Done."


def _write(path: Path, size: int) -> None:
    with path.open("w") as file:
        for number, (role, content) in enumerate(_turns()):
            message = {"role": role, "content": content}
            print(json.dumps({"type": role, "uuid": f"u{number}", "sessionId": "s", "message": message}), file=file)
            if file.tell() >= size:
                return


def _measure(path: Path, store: Path) -> str:
    command = [sys.executable, "-m", "wellkept", "import", str(path), "--user", "u", "--store", str(store), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        report = process.stdout.read()
        # The peak is that of the largest process: the command, or its Chroma worker.
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the import failed")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds = usage.ru_utime + usage.ru_stime
    return f"{json.loads(report)['messages']:,} new messages, peak {peak:.0f} MB, {seconds:.0f} CPU seconds"


def main() -> None:
    for megabytes in sys.argv[1:] or ["50", "500"]:
        with TemporaryDirectory() as folder:
            _write(path := Path(folder, "log.jsonl"), int(megabytes) * 10**6)
            for run in ("first", "again"):
                print(f"{megabytes} MB, {run}: {_measure(path, Path(folder, 'store'))}", flush=True)


if __name__ == "__main__":
    main()
