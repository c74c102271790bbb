"""Chooses a conversation's session, so that a file that has grown adds to its own and no other file does."""

from collections.abc import Iterable, Sequence
from itertools import chain

from wellkept.caller import Caller
from wellkept.core import Core
from wellkept.ingest.parsing import Draft, redact
from wellkept.ingest.transcript import digest_of
from wellkept.store.digests import Digests
from wellkept.store.sessions import StoredSession
from wellkept.store.store import Transaction

# Under no key, so that a conversation has the same session in every store.
_HASHES = Digests("")


def session_for(core: Core, caller: Caller, batches: Iterable[Sequence[Draft]]) -> str:
    """`caller.session` is the id that the file gives, if any. Without one, the first message names the session.

    Where the stored session says something else, the conversation gets another, named by a hash of its redacted
    messages up to that point. The same walk finds that one again. It writes nothing.
    """
    name, trail, position = caller.session, "", 0
    session = _find(core, caller, name) if name else None
    if name and not session:
        return name
    for draft in chain.from_iterable(batches):
        [draft], _ = redact([draft], core.redactor)
        trail = _HASHES.of(trail, draft.id, draft.at and draft.at.timestamp(), digest_of(_HASHES, draft))
        with core.store.read() as tx:
            agrees = session is not None and _agrees(tx, session, draft, position, named=bool(caller.session))
        if not agrees:
            name = f"{(caller.session or 'import')[:400]}-{trail[:12]}"
            session = _find(core, caller, name)
            if session and not caller.session and caller.project not in (None, session.project):
                name += f"-{_HASHES.of(caller.project)[:6]}"
                session = _find(core, caller, name)
        position += 1
        if not session or (position >= session.length and not caller.session):
            break
    assert name
    return name


def _find(core: Core, caller: Caller, name: str) -> StoredSession | None:
    with core.store.read() as tx:
        return tx.sessions.get(caller.user, name)


def _agrees(tx: Transaction, session: StoredSession, draft: Draft, position: int, *, named: bool) -> bool:
    """A session that the file names may have gained branches, or been continued here, so order is not compared."""
    stored = next(iter(tx.messages.by_ids(session.serial, [draft.id or ""])), None)
    if stored is None:
        return named or position >= session.length
    return stored.digest == digest_of(Digests(session.key), draft) and (named or draft.at in (None, stored.message.at))
