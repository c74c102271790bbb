"""The shipped weights on the held-out `test` splits, and on public data where it is present.

A limit here guards against a retraining that does worse. Where it is looser than a target in docs/figures.md, the
weights do not reach that target.
"""

import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

from training import lives, real, validate
from wellkept.evals import rewrites
from wellkept.evals.cases import read_cases, score_cases
from wellkept.evals.contexts import measure_contexts
from wellkept.evals.datasets.lives import read_lives
from wellkept.inference.model import load

ROOT = Path(__file__).parents[2]


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def short_of(outcomes, at_least, at_most):
    rates = {measure: mean(outcomes[measure]) for measure in at_least | at_most}
    return {m: rate for m, rate in rates.items() if not at_least.get(m, 0) <= rate <= at_most.get(m, 1)}


def test_invented_cases():
    outcomes = defaultdict(list)
    cases = [case for split in ("fresh", "wide") for case in read_cases(ROOT / "training/heldout" / split)]
    for check in score_cases("held out", cases, load()).checks:
        outcomes[check.measure].append(check.happened)
    at_least = {"kept": 0.85, "scope": 0.85, "replaced": 0.75, "merged": 0.7, "overridden": 0.75}
    assert short_of(outcomes, at_least, {"junk": 0.05, "wrongly_retired": 0.05}) == {}


def test_real_turns(shared):
    outcomes = validate.score(real.read("test", shared / "data/train"))
    assert short_of(outcomes, {"kept": 0.68}, {"junk": 0.063, "standing junk": 0.015}) == {}


def test_rewrites():
    english, chinese = (rewrites.verified(ROOT / f"training/heldout/rewrites-test-{x}.jsonl") for x in ("en", "zh"))
    outcomes = {kind: english[kind] + chinese[kind] for kind in english}
    assert short_of(outcomes, {"faithful": 0.89}, {"false": 0.02}) == {}


def test_lives(tmp_path):
    file = tmp_path / "lives.json"
    file.write_text(json.dumps({"users": [lives.as_history(life) for life in lives.read("test")]}))
    [result] = measure_contexts(read_lives(file), ["wellkept"], load(), extractors={"local": {}}, budgets=[800])
    outcomes = {
        "complete": [each.complete for each in result.outcomes],
        "stale": [each.stale for each in result.outcomes],
        "passed": [each.complete and not each.stale for each in result.outcomes],
        "quiet": [each.recalled <= 1 for each in result.outcomes if each.kind == "none"],
    }
    assert short_of(outcomes, {"passed": 0.7, "complete": 0.8, "quiet": 0.75}, {"stale": 0.13}) == {}


def test_a_real_coding_session_leaves_few_records(memory, shared):
    messages = []
    for row in rows(shared / "data/transcripts/pi/real-linear.jsonl"):
        if row.get("message", {}).get("role") in ("user", "assistant"):
            text = "\n".join(part["text"] for part in row["message"]["content"] if part["type"] == "text")
            messages += [{"role": row["message"]["role"], "content": text}] if text.strip() else []
    records = memory.add(messages, user="dev", project="agent").records
    assert sum(message["role"] == "user" for message in messages) == 55
    assert len([record for record in records if record.status == "verified" and record.scope != "session"]) <= 8


def test_stated_preferences_are_kept(memory, shared):
    kept = []
    for history in rows(shared / "data/recall/prefeval.jsonl"):
        for session in history["sessions"]:
            memory.add(session["messages"], user=history["id"], session=session["id"])
        live = memory.records(user=history["id"], status="verified", scope="user")
        sources = {source.message_id for record in live for source in record.sources}
        kept += [id in sources for question in history["questions"] for id in question["evidence"]]
    assert mean(kept) >= 0.98
