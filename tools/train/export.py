"""Writes a network in the format that src/detect/classifier/weights.ts reads."""

import math

import numpy as np
import torch
from network import CHANNELS, HIDDEN, MEMBERS, TAPS, WIDTH

FORMAT_VERSION = 1
ACTING_LOGIT = math.log(0.8 / 0.2)


@torch.no_grad()
def export(network, hashes, thresholds, file):
    """Each head is shifted so that its threshold becomes a confidence of 0.8."""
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
        sum(layer.bias for layer in last) / MEMBERS - torch.tensor(thresholds) + ACTING_LOGIT,
    ]
    header = np.array([FORMAT_VERSION, len(table), WIDTH, MEMBERS, CHANNELS, HIDDEN], "<i4")
    arrays = [header, hashes, *(part.numpy().astype("<f4") for part in floats), quantised.char().numpy()]
    file.write_bytes(b"".join(array.tobytes() for array in arrays))
