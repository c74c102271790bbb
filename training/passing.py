"""Fits the entailment model to tell states that will soon be over: `python -m training.passing`."""

import random
from datetime import UTC, datetime

from training import corpus, lives
from training.adapting import Example, entailment_loss, fit_adapter
from wellkept.extractors.local.entailing import PASSES, PASSING_FILE
from wellkept.extractors.local.labels import LASTING
from wellkept.extractors.local.network import WEIGHTS
from wellkept.extractors.local.spells import SURE
from wellkept.extractors.local.wording import tidy
from wellkept.inference.entailment import entailment
from wellkept.text.validity import names_a_while

# The lives mark no passing states, and have few. So their facts that name no while stand for what lasts.
_FROM_LIVES = 700
_SAID = datetime(2026, 1, 1, tzinfo=UTC)


def main() -> None:
    random.seed(0)
    written = [each for line in corpus.lines(corpus.EXAMPLES, "spells") for each in corpus.parse_message(line).segments]
    lived = [each.segment for life in lives.read("train") for each in life.statements.values()]
    facts = [each for each in lived if each.label in ("fact", "kin", "pref")]
    facts = random.sample([each for each in facts if not names_a_while(each.text, _SAID)], _FROM_LIVES)
    marked = [each for each in (*written, *facts) if each.passes or each.label in LASTING]
    examples = [Example(tidy(each.text.strip()), PASSES, each.passes) for each in marked]
    training = [each for each in examples if not corpus.set_aside(each.premise)]
    fit_adapter(training, entailment_loss, WEIGHTS / PASSING_FILE, epochs=3, batch_size=16, rate=1e-3)
    for name, target in (("passing", 1), ("lasting", 0)):
        asked = [each[:2] for each in examples if corpus.set_aside(each.premise) and each.target == target]
        found = entailment().chances(asked, WEIGHTS / PASSING_FILE)
        print(f"{name} statements that get an end: {sum(each.entails > SURE for each in found)} of {len(found)}")


if __name__ == "__main__":
    main()
