"""Adds the conversations of one transcript file to a store."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from wellkept.caller import Caller
from wellkept.errors import InvalidInput
from wellkept.facade import Memory
from wellkept.importing.placement import session_for
from wellkept.importing.report import Report
from wellkept.importing.source import Unreadable
from wellkept.importing.threads import Thread, Turn
from wellkept.importing.transcripts import Transcript
from wellkept.indexes.upkeep import Progress
from wellkept.ingest.parsing import parse

_BATCH = 256
_BATCH_SIZE = 4_000_000
# The share of the progress bar that checking takes.
_CHECKING = 0.1


def add_transcript(memory: Memory, transcript: Transcript, caller: Caller, report: Report, progress: Progress) -> None:
    """Checks the whole file, and only then stores what is new in it."""
    size = transcript.source.size
    _check(memory, transcript.watched(lambda done: progress(int(done * _CHECKING), size)), caller, report)
    adding = transcript.watched(lambda done: progress(int(size * _CHECKING + done * (1 - _CHECKING)), size))
    # A second reader runs ahead: a conversation's session depends on messages that are too many to hold.
    for (thread, ahead), (_, turns) in zip(_runs(transcript), _runs(adding), strict=True):
        drafts = (parse(turn.message) for turn in ahead)
        session = session_for(memory._core, caller._replace(session=thread.name), drafts)
        if thread.name not in (None, session):
            report.warn(f"session {thread.name} exists with other messages, so this one is {session}")
        for batch in _batches(turns):
            _add(memory, batch, caller._replace(session=session), report)


def _check(memory: Memory, transcript: Transcript, caller: Caller, report: Report) -> None:
    core = memory._core
    for thread, turns in groupby(transcript.turns(report), lambda turn: turn.thread):
        with core.store.read() as tx:
            caller._replace(session=thread.name).find_session(tx, core.now())
        for turn in turns:
            try:
                parse(turn.message)
            except InvalidInput as error:
                cause = str(error).replace("messages[0].", "its ").replace("messages[0]", "the message")
                raise Unreadable(f"{turn.place}: {cause}") from None


def _runs(transcript: Transcript) -> Iterator[tuple[Thread, Iterator[Turn]]]:
    return groupby(transcript.turns(), lambda turn: turn.thread)


def _batches(turns: Iterable[Turn]) -> Iterator[list[dict[str, Any]]]:
    turns = iter(turns)
    while True:
        batch, size = [], 0
        for turn in islice(turns, _BATCH):
            batch.append(turn.message)
            if (size := size + len(repr(turn.message))) >= _BATCH_SIZE:
                break
        if not batch:
            return
        yield batch


def _add(memory: Memory, batch: list[dict[str, Any]], caller: Caller, report: Report) -> None:
    with memory._core.store.read() as tx:
        session = tx.sessions.get(caller.user, caller.session or "")
        known = tx.messages.places(session.serial, [message["id"] for message in batch]) if session else {}
        # An earlier import may have stopped between storing and extracting.
        unfinished = session and tx.messages.pending(session.serial, 1)
    new = [message for message in batch if message["id"] not in known]
    report.known += len(known)
    if new or unfinished:
        result = memory.add(new, user=caller.user, project=caller.project, session=caller.session)
        report.sessions += session is None
        report.messages += result.added
        report.redacted.update(result.redactions)
        report.count(result.decisions)
