"""Keyed hashes, which recognise text again without holding it."""

import hashlib
import json
import re
import secrets
import unicodedata
from typing import Any

_EDGES = " .,;!。，；！、~"


def plain(text: str) -> str:
    """The text without the differences of case, width, spacing and final punctuation that change no meaning."""
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).casefold()).rstrip(_EDGES).lstrip()


class Digests:
    """Hashes under one key: the store's, or that of a session or a user, which travels with their export."""

    def __init__(self, key: str) -> None:
        self.key = key

    def of(self, *values: Any) -> str:
        encoded = json.dumps(values, sort_keys=True, separators=(",", ":")).encode()
        return hashlib.blake2b(encoded, key=bytes.fromhex(self.key), digest_size=16).hexdigest()

    def words(self, text: str) -> str:
        return self.of("words", plain(text))

    def message_space(self, user: str) -> str:
        """The opaque name under which a user's messages are indexed."""
        return "m" + self.of("messages", user)[:16]

    def record_space(self, scope: str, user: str, project: str | None, session: str | None) -> str:
        """The opaque name under which the records of one scope and owner are indexed."""
        owners: dict[str, list[str | None]] = {"user": [user], "project": [project], "session": [user, session]}
        return "r" + self.of(scope, *owners[scope])[:16]


def new_key() -> str:
    return secrets.token_hex(32)
