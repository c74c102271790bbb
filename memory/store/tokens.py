"""The table of the server's tokens. It holds their hashes, never their secrets."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

from wellkept.store.backend import Connection


class Token(BaseModel):
    """What a secret grants: everything if `user` is None, else that user's data, in `projects` or in no project."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str
    name: str | None
    user: str | None
    projects: list[str]
    created_at: datetime


class Tokens:
    def __init__(self, sql: Connection) -> None:
        self._sql = sql

    def add(self, token: Token, digest: str) -> None:
        self._sql.run("INSERT INTO tokens VALUES (?, ?, ?, ?)", [token.id, digest, token.user, token.model_dump_json()])

    def with_digest(self, digest: str) -> Token | None:
        rows = self._sql.rows("SELECT body FROM tokens WHERE digest = ?", [digest])
        return Token.model_validate_json(rows[0][0]) if rows else None

    def all(self) -> list[Token]:
        """Oldest first."""
        tokens = [Token.model_validate_json(body) for (body,) in self._sql.rows("SELECT body FROM tokens")]
        return sorted(tokens, key=lambda token: (token.created_at, token.id))

    def delete(self, id: str) -> bool:
        """Whether there was such a token."""
        return self._sql.run("DELETE FROM tokens WHERE id = ?", [id]) > 0

    def delete_of(self, user: str) -> None:
        self._sql.run("DELETE FROM tokens WHERE user_id = ?", [user])
