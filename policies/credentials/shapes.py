"""What a value looks like, taken alone."""

from wellkept.policies.credentials.lexicon import compiled, cues, phrases, sort_of, words
from wellkept.policies.credentials.view import MASK, View

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

# Sorts of cue that stand near a credential without naming one.
_TOPICS = ("login", "lock", "code", "service")
_VARIABLE = r"\$[A-Z_][A-Z0-9_]*$|\$[a-z_][A-Za-z_]*$|\$\d$|\$?\{.*\}$|\$[{(]|<.*>$|%\w+%$|%\(?\w*\)?s$|\[.*\]$"
_TEMPLATE = r"[a-z_]+![rsa]$|\[[^\]]*\][{+*]"
_ELIDED = r"[*•●.…_?#xX-]+$|.*(?:\*{3}|\.{3}|…)"
_CODE = r"[!&*@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*(?:[(\[<]|(?:\??\.|->|::)[A-Za-z_]+\d?!?$)"
_PLACE = (
    r"[a-z][a-z0-9+]*://|(?:~|\.{0,2})/[\w.-]+(?:/|$)|[a-z]:\\"
    r"|[\w.+-]+(?:@|%40)(?:[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}|\d{1,3}(?:\.\d{1,3}){3})$"
    r"|[\w./@-]+\.(?:com|org|net|io|cn|dev|local|internal|[jt]sx?|py|go|rs|rb|java|php|md|txt|json|ya?ml|toml|ini|conf"
    r"|env|pem|key|pub|log|csv|xlsx?|docx?|pdf|zip|gz|png|jpe?g|html|sh|sql|kdbx)(?:[:#/].*)?$"
)
_FIGURE = (
    r"[v^~]?\d+(?:\.\d+)+(?:[-+:]?[a-z]*\.?\d*)$|\d{4}[-/]\d\d?[-/]\d\d?(?:t.*)?$|\d\d?[-/]\d\d?[-/]\d{4}$|\d\d?:\d\d"
    r"|\d{1,4}[-~]\d{1,3}$|\d{1,4}\+?-?(?:[a-z]{1,2}|bits?|bytes?|chars?|characters?|digits?|days?|min|hours?)$"
    r"|[#$]\d+$|\d{1,3}(?:,\d{3})+$|[a-z/-]+@[\d^~]\d?(?:\.\d+)*$"
)
# A ticket, a model, a colour, a commit, a mention, an issue reference, a numbered host, a command, a character.
_NAME = (
    r"[A-Z]{1,10}-?\d+(?:-\d+)*[A-Z]?|#?[0-9a-f]{6,}|0x\w+|[@#-].*|(?i:pr|issue|bug)#\d+"
    r"|[a-z0-9]+(?:[-.][a-z0-9]+)+(?:#\d+)?|![a-z]+\d?|U\+[0-9A-F]+"
)


def stands_in(value: str) -> bool:
    """It is a variable, a template's gap or a masked value, and not the secret itself."""
    if not value.strip(MASK + " ") or compiled(f"{_VARIABLE}|{_TEMPLATE}|{_ELIDED}").match(value[:200]):
        return True
    return bool(phrases("stand_ins").search(value[:200].lower())) and not is_random(value)


def is_code(value: str) -> bool:
    """An expression, or the name of a variable that holds a credential."""
    if compiled(_CODE).match(value[:200]):
        return True
    # A hyphen is left out: "my-secret-pw" is a value wherever it stands.
    name = compiled(r"[!&*]?(?:[A-Za-z_]*(?:_|[a-z][A-Z])[A-Za-z_]*|password|passwd|pwd?|token|secret|key)\d?")
    return len(value) < 60 and bool(name.fullmatch(value)) and speaks_of_credentials(value)


def is_identifier(value: str) -> bool:
    """Whole words joined as in a class's name, one of them a programmer's: Ed25519PrivateKey."""
    if not compiled(r"[A-Za-z_][\w.]{11,80}").fullmatch(value):
        return False
    humps = compiled(r"[A-Z][a-z]{2,}").findall(value)
    return len(humps) >= 2 and humps[-1].lower() in words("programming") and value.endswith(humps[-1])


def speaks_of_credentials(value: str) -> bool:
    """One of its words is "password", "key" or the like."""
    spaced = compiled(r"(?<=[a-z])(?=[A-Z])|_").sub(" ", value[:200]).lower()
    whole = (cue[0] for cue in cues().finditer(spaced) if not compiled(r"[a-z]").match(spaced, cue.end()))
    return any(cue == "pass" or (len(cue.encode()) > 2 and sort_of(cue) not in _TOPICS) for cue in whole)


def is_term(value: str) -> bool:
    """An address, a file, a version, a date, a quantity or the name of a technology."""
    lower = value[:200].lower()
    return bool(compiled(f"{_PLACE}|{_FIGURE}").match(lower) or phrases("terms").fullmatch(lower))


def is_ordinary(word: str) -> bool:
    """A word that describes a credential, such as "expired"."""
    lower = word.lower()
    parts = lower.split("-")
    known = all(part in words("ordinary") or part in words("grammar") for part in parts)
    return known or bool(phrases("descriptive").search(lower))


def is_random(value: str) -> bool:
    """It reads like a generator's output, and not like words joined into a name."""
    sample = value[:128]
    if len(sample) < 16 or not compiled(r"[\w+/=.~%:!@#$^&*-]+").fullmatch(sample):
        return False
    if compiled(r"(?=\d*[a-fA-F])(?=[a-fA-F]*\d)[0-9a-fA-F]{16,}$").search(sample):
        return True
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(sample)
    spoken = compiled(r"(?i)(?!.*[^aeiouy]{4})(?=.*[aeiouy])[a-z]{3,}")
    worded = sum(len(piece) for piece in pieces if spoken.fullmatch(piece))
    letters = sum(map(str.isalpha, sample))
    joins = len(pieces) - 1 - len(compiled(r"[^A-Za-z0-9]+").findall(sample))
    return letters >= 6 and joins * 5 >= len(sample) - 4 and worded < 0.72 * letters


def password_strength(value: str) -> int:
    """2 if few things but a password look like this, 1 if some do, else 0."""
    if not 6 <= len(value) <= 64 or not compiled(r"(?=.*[A-Za-z])[\w!@#$%^&*+~?.-]+").fullmatch(value):
        return 0
    if not compiled(r"\d|[A-Za-z][!@#$%^&*]+[A-Za-z]").search(value):
        return 0
    if is_term(value) or stands_in(value) or compiled(_CODE).match(value):
        return 0
    if compiled(f"{_NAME}|{UUID}").fullmatch(value):
        return 0
    digit = compiled(r"\d").search(value)
    if compiled(r"[!@#$%^&*]").search(value):
        return 2 if digit else 1
    if compiled(r"[A-Za-z]{2}\d{3,}_?[A-Za-z]|[A-Z][a-z]+[_.-]?\d{3}").search(value):
        return 2
    return int(bool(compiled(r"\d{3}|\d[A-Za-z]+\d|[A-Z][a-z]{3,}\d\d").search(value)))


def is_labelled(view: View, start: int) -> bool:
    """The words before this offset say that what follows is something else: a port, an order, a commit."""
    return follows("labels", view, start) and not follows("owners", view, start)


def follows(table: str, view: View, start: int) -> bool:
    """A phrase of that table ends at this offset."""
    return bool(phrases(table, r"\Z").search(view.lower, max(0, start - 36), start))
