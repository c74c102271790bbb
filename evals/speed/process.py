"""Runs one function in a new Python process. Start-up is timed, so this module imports only the standard library."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from wellkept.domain.errors import WellkeptError

Figures = dict[str, Any]


def fresh(job: Callable[..., Figures], **arguments: object) -> Figures:
    """The job's figures, with `spawned`, the time just before its process was started. Arguments travel as JSON."""
    # The benchmark is of default settings, and must not touch a store or a server that the user has named.
    kept = ("WELLKEPT_CACHE", "WELLKEPT_MODELS")
    environment = {name: value for name, value in os.environ.items() if name in kept or "WELLKEPT_" not in name}
    # Without cached bytecode, a start would mostly time the compiler, and the larger library would lose by more.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-P", "-m", __name__, f"{job.__module__}:{job.__name__}"]
    given = json.dumps(arguments, default=os.fspath).encode()
    spawned = time.time()
    done = subprocess.run(
        command, input=given, capture_output=True, env=environment | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().splitlines()[-3:] or [f"status {done.returncode}"]
        raise WellkeptError(f"The benchmark's step {job.__name__} failed: {' '.join(cause)}")
    return {"spawned": spawned, **json.loads(done.stdout.splitlines()[-1])}


def seconds(call: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - start


def peak_megabytes(process: int | str = "self", field: str = "VmHWM") -> float | None:
    """The peak resident memory of a process, plus that of each live descendant. None where there is no /proc.

    `getrusage` will not do: it leaves live children out, and on Linux it starts from the parent's peak.
    With the field `VmRSS` it is what they hold now.
    """
    folder = Path("/proc", str(process))
    try:
        fields = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        children = _children(fields["Pid"].strip())
    except OSError:
        return None
    own = int(fields.get(field, "0").split()[0]) * 1024 / 1e6
    return own + sum(peak_megabytes(id, field) or 0 for id in children)


def _children(parent: str) -> list[str]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if stat.read_bytes().rpartition(b")")[2].split()[1].decode() == parent:
                found.append(stat.parent.name)
        except OSError:  # It has ended.
            continue
    return found


if __name__ == "__main__":
    print("\n" + json.dumps(resolve_name(sys.argv[1])(**json.load(sys.stdin))))
