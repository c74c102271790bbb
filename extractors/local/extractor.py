"""The default extractor."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from wellkept.domain.facts import Candidate, Fact, Relation, Scope
from wellkept.domain.message import Message
from wellkept.extractors.local.candidates import Labelled, Turn, candidates, overlap
from wellkept.extractors.local.clauses import Clause, Utterance, read
from wellkept.extractors.local.inputs import USER, WINDOW, Encoder, message_inputs
from wellkept.extractors.local.labels import FOREIGN, LASTING, RELATIONS
from wellkept.extractors.local.network import Network, softmax
from wellkept.extractors.local.reading import Reading
from wellkept.extractors.local.spells import with_ends
from wellkept.extractors.local.traits import label_of, stored_label, traits_of
from wellkept.extractors.local.wording import plain
from wellkept.text import people
from wellkept.text.requests import opts_out, to_remember

# As far back as an extractor is always shown, so that the result does not depend on how a chat was batched.
_REACH = 6
_SURELY_A_TASK = 0.9


class LocalExtractor:
    """An `Extractor` and a `Reader` that needs no network. It is thread-safe, and loads nothing until it is used.

    `encoder` is the model named by `inputs.ENCODER`, whose tokenizer and word table the weights were trained on.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._network = Network(encoder)

    def extract(self, messages: Sequence[Message], earlier: Sequence[Message] = ()) -> list[Candidate]:
        """Reads what users say. An assistant's message is read as the question that the next one may answer."""
        shown = {message.id: message for message in (*earlier, *messages)}
        chat = [message for message in (*earlier, *messages) if _is_turn(message)]
        new = {id(message) for message in messages}
        said = [(m, _previous(chat, n, shown)) for n, m in enumerate(chat) if id(m) in new and m.voice == "user"]
        asked = [before[-1] if before and before[-1].voice == "assistant" else None for _, before in said]
        texts = [(message.spoken, each.spoken if each else "") for (message, _), each in zip(said, asked, strict=True)]
        known = dict(zip((message.id for message, _ in said), read(texts, self._network), strict=True))
        found: list[Candidate] = []
        for (message, before), question in zip(said, asked, strict=True):
            own = [other for other in reversed(before) if (other.voice, other.name) == ("user", message.name)]
            turn = Turn(message, known[message.id], question, partial(self._utterances, own, known))
            proposed = candidates(turn, list(self._remembered(turn.utterance)))
            found += [each for each in proposed if each.act == "retract"] if _opts_out(turn.utterance) else proposed
        return with_ends(found, shown, self._network.second)

    def describe(self, text: str, scope: Scope) -> Fact:
        said = plain(text)
        if not (reading := self._reading(said)):
            return Fact(text=text, scope=scope)
        label = stored_label(reading, scope)
        named = read([(said, "")], self._network, again=False)[0].people if label == "kin" else []
        subject = people.subject(said[slice(*named[0])]) if named else ()
        return Fact.model_validate(
            traits_of(reading, label, vouched=True) | {"text": text, "subject": subject, "scope": scope}
        )

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[dict[Relation, float]]:
        texts = [(plain(earlier), plain(later)) for earlier, later in pairs]
        return [dict(zip(RELATIONS, softmax(logits).tolist(), strict=True)) for logits in self._network.relate(texts)]

    def own_words(self, texts: Sequence[str], *, tasks: bool = True) -> list[str]:
        def wanted(clause: Clause) -> bool:
            return _is_own(clause) and (tasks or clause.reading.chance("task", "once") < _SURELY_A_TASK)

        utterances = read([(text, "") for text in texts], self._network, again=False)
        return ["" if _opts_out(each) else " ".join(c.text for c in each.clauses if wanted(c)) for each in utterances]

    def _utterances(self, messages: Sequence[Message], known: dict[str, Utterance]) -> Iterator[Utterance]:
        for message in messages:
            if message.id not in known:
                [known[message.id]] = read([(message.spoken, "")], self._network)
            yield known[message.id]

    def _remembered(self, utterance: Utterance) -> Iterator[Labelled]:
        for start, end in to_remember(utterance.text):
            if reading := self._reading(utterance.text[start:end]):
                clause = Clause(utterance.text[start:end], start, reading._replace(leans=False))
                labels = [label_of(each.reading) for each in utterance.clauses if overlap(each, clause)]
                if "approval" not in labels and (len(labels) < 2 or not set(labels) <= set(LASTING)):
                    yield Labelled(clause, stored_label(reading, "user"), vouched=True)

    def _reading(self, text: str) -> Reading | None:
        """Of a text taken whole, as a user's statement."""
        [(ids, _)] = self._network.encoder.tokenize([text])
        ids = ids[:WINDOW]
        return Reading.of(self._network.tag([message_inputs(ids, [USER] * len(ids))])[0]) if ids else None


def _opts_out(utterance: Utterance) -> bool:
    return any(label_of(clause.reading) == "optout" for clause in utterance.clauses) or opts_out(utterance.text)


def _is_own(clause: Clause) -> bool:
    return clause.reading.chance(*FOREIGN, "retract") < 0.5


def _is_turn(message: Message) -> bool:
    return message.voice in ("user", "assistant") and bool(message.spoken.strip())


def _previous(chat: Sequence[Message], index: int, shown: Mapping[str, Message]) -> Sequence[Message]:
    """The turns before. In a tree they are on the message's own branch, wherever that stands in the order."""
    message = chat[index]
    if message.parent is None:
        return chat[max(0, index - _REACH) : index]
    branch: list[Message] = []
    while message.parent in shown and len(branch) < len(shown):
        message = shown[message.parent]
        branch.append(message)
    return [ancestor for ancestor in reversed(branch) if _is_turn(ancestor)][-_REACH:]
