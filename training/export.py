"""Writes the network as int8 ONNX."""

import tempfile
from pathlib import Path

import torch

from training.network import Network
from wellkept.embedding.runtime import silence_telemetry


def export(network: Network, target: Path) -> None:
    silence_telemetry()
    from onnxruntime.quantization import QuantType, quantize_dynamic

    names = ["words", "positions", "marks", "sides"]
    sample = (
        torch.zeros(1, 9, network.places.embedding_dim),
        *(torch.zeros(1, 9, dtype=torch.int64) for _ in range(3)),
    )
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch) / "float32.onnx"
        torch.onnx.export(
            network.eval(),
            sample,
            whole,
            input_names=names,
            output_names=["tags", "relations"],
            dynamic_axes={name: {1: "tokens"} for name in [*names, "tags"]},
            opset_version=17,
            dynamo=False,
        )
        # Without VNNI, products of full-range weights saturate; seven bits give the same answers on every processor.
        options = {"per_channel": True, "reduce_range": True, "op_types_to_quantize": ["MatMul"]}
        quantize_dynamic(whole, target, weight_type=QuantType.QInt8, **options)
