"""A unigram tokenizer.json, which every copy of a model has, as the SentencePiece model that `Pieces` reads.

The fields are those of sentencepiece_model.proto. They are written here because the classes that sentencepiece ships
for it refuse any protobuf older than the one that generated them.
"""

import base64
import json
import struct
from pathlib import Path

_NORMAL, _UNKNOWN, _CONTROL, _BYTE = 1, 2, 3, 6
# tokenizer.json starts with four special tokens, and SentencePiece with three.
_SPECIAL = 4
_BYTES = {f"<0x{value:02X}>" for value in range(256)}
# The trainer's `byte_fallback`, which is field 35, set to true.
_BYTE_FALLBACK = b"\x98\x02\x01"


def sentencepiece_model(file: Path) -> bytes:
    """A character that the vocabulary lacks is spelt in bytes where it has them, or else all such would read alike."""
    tokenizer = json.loads(file.read_bytes())
    added = {token["content"] for token in tokenizer["added_tokens"]}
    pieces = [_piece("<unk>", 0, _UNKNOWN), _piece("<s>", 0, _CONTROL), _piece("</s>", 0, _CONTROL)]
    vocabulary = tokenizer["model"]["vocab"][_SPECIAL:]
    for text, score in vocabulary:
        pieces.append(_piece(text, score, _CONTROL if text in added else _BYTE if text in _BYTES else _NORMAL))
    if _BYTES.issubset(text for text, _ in vocabulary):
        pieces.append(_field(2, _BYTE_FALLBACK))
    steps = tokenizer["normalizer"].get("normalizers", [tokenizer["normalizer"]])
    (characters,) = (step["precompiled_charsmap"] for step in steps if step["type"] == "Precompiled")
    return b"".join(pieces) + _field(3, _field(2, base64.b64decode(characters)))


def _piece(text: str, score: float, kind: int) -> bytes:
    # Field 2 is a float, and field 3 a small number.
    return _field(1, _field(1, text.encode()) + struct.pack("<BfBB", 2 << 3 | 5, score, 3 << 3, kind))


def _field(number: int, content: bytes) -> bytes:
    """A protobuf field of any length, which is given seven bits at a time."""
    head, length = [number << 3 | 2], len(content)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + content
