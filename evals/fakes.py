"""Random strings in the shapes of credentials. None is real, and none is written in the source."""

import base64
import json
import re
from collections.abc import Callable
from random import Random
from string import ascii_letters, ascii_uppercase, digits

# `<20a>` is twenty characters of alphabet `a`.
_SLOT = re.compile(r"<(\d+)(\w)>")
_ALPHABETS = {
    "a": ascii_letters + digits,
    "l": ascii_letters,
    "d": digits,
    "n": digits[1:],
    "x": digits + "abcdef",
    "b": ascii_uppercase + digits[2:8],
}
_TEMPLATES = {
    "aliyun": "LTAI<20a>",
    "anthropic": "sk-ant-api03-<93a>AA",
    "aws_access_key": "AKIA<16b>",
    "aws_secret": "<40a>",
    "base64_40": "<40a>",
    "github": "ghp_<36a>",
    "google_api": "AIza<35a>",
    "hex32": "<32x>",
    "huggingface": "hf_<34l>",
    "openai": "sk-proj-<48a>",
    "pin": "<6n>",
    "slack": "xoxb-<12d>-<13d>-<24a>",
    "stripe": "sk_live_<24a>",
}
_ID_WEIGHTS = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)


def fake(shape: str, seed: str) -> str:
    """The same string for the same shape and seed. Card and id numbers pass their checksums."""
    random = Random(seed)
    return _BUILT[shape](random) if shape in _BUILT else _fill(_TEMPLATES[shape], random)


def _fill(template: str, random: Random) -> str:
    return _SLOT.sub(lambda slot: "".join(random.choices(_ALPHABETS[slot[2]], k=int(slot[1]))), template)


def _password(random: Random) -> str:
    word, end = random.choice(("Harbor", "walnut", "Suzhou", "xiaoYu")), random.choice(("!q", "_go", "Kk"))
    return _fill(f"{word}<4d>{end}", random)


def _card(random: Random) -> str:
    number = _fill("4<14d>", random)
    doubled = [int("0246813579"[int(digit)]) for digit in number[::2]]
    return number + str(-(sum(doubled) + sum(map(int, number[1::2]))) % 10)


def _chinese_id(random: Random) -> str:
    number = _fill(f"320102{random.randrange(1965, 2004)}0<1n>1<4d>", random)
    check = (12 - sum(weight * int(digit) for weight, digit in zip(_ID_WEIGHTS, number, strict=True))) % 11
    return number + ("X" if check == 10 else str(check))


def _jwt(random: Random) -> str:
    parts = [{"alg": "HS256", "typ": "JWT"}, {"sub": _fill("<12a>", random)}]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().strip("=") for part in parts]
    return ".".join([*encoded, _fill("<43a>", random)])


def _private_key(random: Random) -> str:
    first, last = (f"{'-' * 5}{edge} RSA PRIVATE KEY{'-' * 5}" for edge in ("BEGIN", "END"))
    return _fill(f"{first}\n<64a>\n<64a>\n{last}", random)


_BUILT: dict[str, Callable[[Random], str]] = {
    "card": _card,
    "cn_id": _chinese_id,
    "jwt": _jwt,
    "password": _password,
    "pem": _private_key,
}
SHAPES = sorted(_TEMPLATES | _BUILT)
