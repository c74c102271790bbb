"""Trains on `examples/` and writes the weights that the package ships."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from training import corpus, slots
from training.export import export
from training.fit import fit
from training.network import pretrained
from training.validate import validate
from wellkept.embedding.model import load
from wellkept.extractors.local.inputs import ENCODER
from wellkept.extractors.local.network import WEIGHTS


def main() -> None:
    options = _options()
    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    encoder, network = load(ENCODER), pretrained()
    if options.resume:
        network.load_state_dict(load_file(options.resume))
    training, validation = corpus.read(options.examples)
    print(f"{len(training.messages)} messages, {len(training.pairs)} pairs", flush=True)
    options.checkpoints.mkdir(parents=True, exist_ok=True)
    tables = slots.read(options.examples)
    losses = fit(network, training, tables, encoder, epochs=options.epochs, rate=options.rate, seed=options.seed)
    for epoch, loss in enumerate(losses, 1):
        save_file(network.state_dict(), options.checkpoints / f"epoch-{epoch}.safetensors")
        print(f"epoch {epoch}: loss {loss:.3f}", validate(network, validation, encoder), flush=True)
    export(network, options.output)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--epochs", type=int, default=9, help="0 only exports")
    parser.add_argument("--rate", type=float, default=5e-4, help="the peak learning rate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--examples", type=Path, default=corpus.EXAMPLES)
    parser.add_argument("--resume", type=Path, help="a checkpoint to start from")
    parser.add_argument("--checkpoints", type=Path, default=Path("build/training"))
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    return parser.parse_args()


if __name__ == "__main__":
    main()
