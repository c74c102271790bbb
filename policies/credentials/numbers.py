"""Card and national id numbers, told from other long numbers by their checksums."""

from collections.abc import Iterator

from wellkept.policies.credentials.lexicon import compiled
from wellkept.policies.credentials.shapes import is_labelled
from wellkept.policies.credentials.view import Span, View

_NUMBER = (
    r"(?<![\w+])(?<!\d[.-])(?<![a-z]-)(?:\d{17}x|\d{13,19}|\d{6}[ -]\d{8}[ -]\d{3}[\dx]|\d{6} \d{4} \d{4} \d{3}[\dx]"
    r"|\d{4}([ .-])\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{3}-\d\d-\d{4})(?!\w|[.-]\d)"
)
# Visa, Mastercard, American Express, Diners, JCB, Discover and UnionPay, each at its own lengths.
_ISSUED = r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6[045])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{14,17}"
_RESIDENT = r"[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dx]"
_SOCIAL_SECURITY = r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}"
_CARD_WORD = r"card|visa|amex|卡|[账帐][号户]"


def find(view: View) -> Iterator[Span]:
    """One number in ten passes a checksum by chance, so one that is labelled as something else is left alone."""
    if not compiled(r"\d{4}").search(view.lower):
        return
    for found in compiled(_NUMBER).finditer(view.lower):
        start, end = found.span()
        digits = compiled(r"[ .-]").sub("", found[0])
        if _is_resident_id(digits) or (compiled(_SOCIAL_SECURITY).fullmatch(found[0]) and not is_labelled(view, start)):
            yield Span(start, end, "national_id")
        elif length := _card_length(found[0], digits):
            named = compiled(_CARD_WORD).search(view.lower, max(0, start - 24), start)
            if named or not (is_labelled(view, start) or view.lower[start - 1 : start] == "/"):
                yield Span(start, start + length, "card")


def _card_length(written: str, digits: str) -> int:
    """How much of what is written is a card number. Three more digits after sixteen are its security code."""
    with_code = len(written) == 23 and _is_card(digits[:16])
    return len(written) if with_code or _is_card(digits) else 0


def _is_card(digits: str) -> bool:
    if not compiled(_ISSUED).fullmatch(digits):
        return False
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10 == 0


def _is_resident_id(digits: str) -> bool:
    """China's resident identity number, with its ISO 7064 MOD 11-2 check character."""
    if not compiled(_RESIDENT).fullmatch(digits):
        return False
    values = [10 if digit == "x" else int(digit) for digit in digits]
    return sum(value << place for place, value in enumerate(reversed(values))) % 11 == 1
