"""Scores `add` on real turns from sources that training never saw: `python -m training.validate [--write]`."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterable

from training import real
from wellkept import Memory
from wellkept.evals.figures import share, table, write_section
from wellkept.extractors.local.labels import LASTING

_MEASURES = ("junk", "standing junk", "kept")
_METHOD = (
    "Turns that real people typed, model-labelled, from whole sources that training set aside. `junk` is the turns "
    "with nothing lasting that make a verified user or project record, `standing junk` those whose record then stands "
    "in every context, and `kept` the turns with something lasting that make one. Thresholds were chosen with `dev` in "
    "view; nothing was chosen on `test`."
)


def score(turns: Iterable[real.RealTurn]) -> dict[str, list[bool]]:
    """Each turn is a new user's first, after the assistant's message before it."""
    outcomes = defaultdict[str, list[bool]](list)
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        for number, turn in enumerate(turns):
            said = (("assistant", turn.message.asked), ("user", turn.message.text))
            messages = [{"role": role, "content": text} for role, text in said if text.strip()]
            user, project = f"user{number}", f"project{number}" if turn.coding else None
            records = memory.add(messages, user=user, project=project).records
            made = [each for each in records if each.status == "verified" and each.scope != "session"]
            labels = {segment.label for segment in turn.message.segments}
            if labels & set(LASTING):
                outcomes["kept"].append(bool(made))
            elif "note" not in labels:
                outcomes["junk"].append(bool(made))
                outcomes["standing junk"].append(any(each.kind in ("instruction", "convention") for each in made))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.validate", description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the figures in docs/figures.md")
    write, rows = parser.parse_args().write, []
    for split in ("test", "dev"):
        for genre, coding in (("to coding agents", True), ("chat and dialogue", False)):
            outcomes = score(turn for turn in real.read(split) if turn.coding == coding)
            rows.append([split, genre, *(share(outcomes[measure]) for measure in _MEASURES)])
    print(body := table(["Split", "Turns", *_MEASURES], [*rows, ["Target", "", "≤ 5%", "≤ 1.5%", "≥ 70%"]]))
    if write:
        write_section("Extraction from real turns", body, command="python -m training.validate --write", method=_METHOD)


if __name__ == "__main__":
    main()
