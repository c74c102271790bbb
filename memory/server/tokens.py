"""Making, finding and revoking tokens."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from wellkept import validation
from wellkept.errors import InvalidInput, NotFound
from wellkept.store.store import Store
from wellkept.store.tokens import Token


def digest(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash without salt is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(
    store: Store, *, user: str | None, projects: Sequence[str] = (), name: str | None = None
) -> tuple[Token, str]:
    """A new token, an admin's if `user` is None, and its secret, which cannot be had again."""
    if user is None and projects:
        raise InvalidInput("an admin's token reaches every project, so it takes no list of them")
    token = Token(
        id=secrets.token_hex(6),
        name=validation.optional_identifier(name, "name"),
        user=validation.optional_identifier(user, "user"),
        projects=list(dict.fromkeys(validation.identifier(project, "project") for project in projects)),
        created_at=datetime.now(UTC),
    )
    secret = f"wk_{secrets.token_urlsafe(32)}"
    with store.write(user) as tx:
        tx.tokens.add(token, digest(secret))
    return token, secret


def first_admin(store: Store) -> str | None:
    """The secret of a new admin's token, or None if the store has such a token already."""
    with store.read() as tx:
        if tx.tokens.has_admin():
            return None
    return issue(store, user=None, name="first start")[1]


def find(store: Store, hashed: str) -> Token | None:
    """Read afresh each time, so that a revocation holds at once in every process."""
    with store.read() as tx:
        return tx.tokens.with_digest(hashed)


def revoke(store: Store, id: str) -> None:
    id = validation.identifier(id, "id")
    with store.write() as tx:
        if not tx.tokens.delete(id):
            # The id is not repeated: it may be the secret, given by mistake.
            raise NotFound("no token has that id: `wellkept tokens list` shows the ids")
