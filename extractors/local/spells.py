"""Gives an end to a state that will soon be over, such as a cold or a week away, where its words give none."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from wellkept.domain.facts import Candidate
from wellkept.domain.message import Message
from wellkept.extractors.local.entailing import SecondOpinion
from wellkept.extractors.local.wording import plain
from wellkept.text.validity import names_a_while, spell, validity

# Each question to the entailment model is dear, so it is asked about these, and about what names a while.
_OFTEN_PASSING = ("health", "medication", "body")
# A wrong end loses a fact.
SURE = 0.9


def with_ends(
    candidates: Sequence[Candidate], messages: Mapping[str, Message], second: SecondOpinion
) -> list[Candidate]:
    found, said = list(candidates), [messages[each.agreed_in or each.message_id].at for each in candidates]
    asked = [place for place, each in enumerate(found) if _may_pass(each, said[place])]
    for place, chance in zip(asked, second.passing([plain(found[n].text) for n in asked]), strict=True):
        if chance > SURE:
            starts, ends, _ = spell(found[place].text, said[place])
            found[place] = found[place].model_copy(update={"holds_from": starts, "holds_until": ends})
    return found


def _may_pass(candidate: Candidate, said: datetime) -> bool:
    if candidate.act != "assert" or candidate.kind not in ("fact", "preference"):
        return False
    likely = (candidate.attribute or "").endswith(_OFTEN_PASSING) or names_a_while(candidate.text, said)
    return likely and validity(candidate.text, said).ends is None
