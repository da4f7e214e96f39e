"""Writes each trained pair of stages in the formats that src/detect/classifier/ reads.

Usage: export.py WORK_FOLDER [NAME...]. Writes models/NAME/network.bin and tagger.onnx.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from examples import FOLDS
from network import CHANNELS, HIDDEN, MEMBERS, TAPS, WIDTH, Network
from onnxruntime.quantization import QuantType, quantize_dynamic
from tagger import Tagger

FORMAT_VERSION = 2


def export_network(network, hashes, spellings, file):
    table = network.table().float()
    scale = table.abs().amax(0) / 127
    convolution = network.convolve.weight.view(CHANNELS, TAPS, WIDTH).transpose(0, 1) * scale
    quantised = (table / scale).round()
    # The detector holds each piece's contribution to a tap as a 16-bit integer.
    largest = max((part @ convolution.flatten(0, 1).T).abs().max() for part in quantised.split(8192))
    gain = 32_000 / (largest + network.convolve.bias.abs().max())
    first, last = ([member[index] for member in network.members] for index in (0, 2))
    floats = [
        convolution * gain,
        network.convolve.bias * gain,
        torch.cat([layer.weight.T for layer in first]) / gain,
        torch.cat([layer.bias for layer in first]),
        torch.cat([layer.weight for layer in last], 1) / MEMBERS,
        sum(layer.bias for layer in last) / MEMBERS,
    ]
    tokens = np.concatenate(spellings)
    header = [FORMAT_VERSION, len(table), WIDTH, MEMBERS, CHANNELS, HIDDEN, len(tokens)]
    integers = np.concatenate([header, hashes, np.cumsum([0, *map(len, spellings)]), tokens]).astype("<i4")
    arrays = [integers, *(part.numpy().astype("<f4") for part in floats), quantised.char().numpy()]
    file.write_bytes(b"".join(array.tobytes() for array in arrays))


def export_tagger(tagger, file):
    with tempfile.TemporaryDirectory() as folder:
        full = f"{folder}/tagger.onnx"
        names = {"input_names": ["input_ids"], "output_names": ["logits"], "dynamic_axes": {"input_ids": {1: "tokens"}}}
        torch.onnx.export(tagger.eval(), (torch.arange(8)[None],), full, opset_version=17, dynamo=False, **names)
        quantize_dynamic(full, file, per_channel=True, weight_type=QuantType.QInt8)


@torch.no_grad()
def main(work, names):
    hashes = np.fromfile(work / "hashes.bin", "<i4")
    spellings = json.loads((work / "spellings.json").read_text())
    network, tagger = Network(torch.load(work / "vectors.pt")), Tagger()
    for name in names or [*FOLDS, "all"]:
        folder = work / "models" / name
        folder.mkdir(parents=True, exist_ok=True)
        network.load_state_dict(torch.load(work / "trained" / f"network-{name}.pt"))
        tagger.load_state_dict(torch.load(work / "trained" / f"tagger-{name}.pt"))
        export_network(network, hashes, spellings, folder / "network.bin")
        export_tagger(tagger, folder / "tagger.onnx")
    (work / "models" / "folds.json").write_text(json.dumps(FOLDS))


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(Path(sys.argv[1]), sys.argv[2:])
