"""The entailment model's opinion of the sentences and the pairs that the small networks leave in doubt."""

import logging
from collections.abc import Sequence
from pathlib import Path

from wellkept.domain.errors import InvalidInput
from wellkept.inference.entailment import Chances, entailment

CHANGES_FILE, LASTING_FILE, PASSING_FILE = "changes.npz", "lasting.npz", "passing.npz"
# What a lasting sentence was taught to entail, and what a passing state was.
LASTS, PASSES = "Worth remembering.", "This is temporary."

_log = logging.getLogger("wellkept")


class SecondOpinion:
    """A machine that is offline may lack the model. It then gives no opinion, says so once, and does not try again."""

    def __init__(self, weights: Path) -> None:
        self._weights = weights
        self._missing = False

    def prepare(self) -> bool:
        """Fetch and load the model if that is still to do, and say whether it is there."""
        if not self._missing:
            try:
                entailment().prepare()
            except InvalidInput as error:
                self._missing = True
                _log.warning("working without the entailment model, so more facts and changes are missed: %s", error)
        return not self._missing

    def lasting(self, sentences: Sequence[str]) -> list[float]:
        """The log odds that each holds something lasting."""
        if not sentences or not self.prepare():
            return [0.0] * len(sentences)
        found = entailment().chances([(each, LASTS) for each in sentences], self._weights / LASTING_FILE)
        return [each.odds(1e-4) for each in found]

    def passing(self, statements: Sequence[str]) -> list[float]:
        """The chance that each tells of a state that will soon be over."""
        if not statements or not self.prepare():
            return [0.0] * len(statements)
        found = entailment().chances([(each, PASSES) for each in statements], self._weights / PASSING_FILE)
        return [each.entails for each in found]

    def changes(self, pairs: Sequence[tuple[str, str]]) -> Sequence[Chances | None]:
        """For each (earlier, later): `entails` is a repeat, and `contradicts` a new value."""
        if not pairs or not self.prepare():
            return [None] * len(pairs)
        return entailment().chances(pairs, self._weights / CHANGES_FILE)

    def as_published(self, earlier: str, later: str) -> Chances | None:
        """Without an adapter it knows more of the world, and takes any two values for a contradiction."""
        return entailment().chances([(earlier, later)])[0] if self.prepare() else None
