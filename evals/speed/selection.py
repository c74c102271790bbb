"""The jobs that time `context` against `search`, on one user's records, with the real model."""

from itertools import count, islice, product

from wellkept import Memory
from wellkept.evals.speed.process import Figures, seconds

_WHO = {"user": "user", "project": "project"}
_PEOPLE = "Ada Bruno Carla Deniz Elif Farid Gita Hugo Ines Jonas Keiko Lars Mina Nuno Olga Pavel Quinn Rosa Sven Tara"
_TOPICS = {
    "{who} lent me a book about {what}.": "Which book about {what} did I borrow?",
    "{who} wants to take a course in {what}.": "Who might join me for a class on {what}?",
    "I promised to send {who} my notes on {what}.": "What did I promise about {what}?",
    "{who} 上个月和我聊过 {what}。": "我和谁聊过 {what}？",
    "{who} gave a talk on {what} last spring.": "Find me a speaker on {what}.",
}
_SUBJECTS = "astronomy baking chess climbing gardening jazz knitting pottery sailing statistics"
# One record in this many is pinned, so that standing records compete for the budget.
_PINNED = 20


def fill(folder: str, model: str, records: int) -> Figures:
    people = (f"{name} {number}" if number > 1 else name for number in count(1) for name in _PEOPLE.split())
    texts = (text.format(who=who, what=what) for who in people for text, what in product(_TOPICS, _SUBJECTS.split()))
    with Memory(folder, embedder=model) as memory:
        for number, text in enumerate(islice(texts, records)):
            pinned = number % _PINNED == 0
            memory.remember(text, user=_WHO["user"], project=_WHO["project"], key=f"fact.{number}", pinned=pinned)
        return {"verified": sum(1 for _ in memory.records(user=_WHO["user"], status="verified"))}


def select(folder: str, model: str) -> Figures:
    """Each request is new to the process, so that both calls embed it. The two take turns to go first."""
    requests = [request.format(what=what) for request, what in product(_TOPICS.values(), _SUBJECTS.split())]
    times: dict[str, list[float]] = {"search": [], "context": []}
    with Memory(folder, embedder=model) as memory:
        for lap, opening in enumerate(("Well: ", "So: ", "Now: ", "Also: ")):
            for number, request in enumerate(requests):
                call = ("search", "context")[(lap + number) % 2]
                times[call].append(seconds(getattr(memory, call), opening + request, **_WHO))
    return dict(times)
