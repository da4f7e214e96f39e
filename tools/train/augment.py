"""Random changes to an example that keep its label."""

import numpy as np
import torch
import torch.nn.functional as F
from network import MARKS

NEIGHBOURS = 16
MIN_SIMILARITY = 0.55


def neighbours_of(pieces, vectors):
    """Synonyms and translations of these pieces. Any other piece is its own neighbour."""
    unit = F.normalize(vectors.float(), dim=1).bfloat16()
    table = torch.arange(len(unit))[:, None].repeat(1, NEIGHBOURS)
    for part in torch.from_numpy(pieces[pieces >= MARKS]).split(500):
        similarity, nearest = (unit[part] @ unit.T).topk(NEIGHBOURS)
        table[part] = torch.where(similarity > MIN_SIMILARITY, nearest, part[:, None])
    return table.numpy()


class Augmenter:
    def __init__(self, neighbours, carriers, random):
        self.neighbours = neighbours
        self.carriers = carriers
        self.random = random

    def vary(self, sentences):
        """Swaps and drops pieces, loses sentence breaks, and runs other text into either end."""
        random = self.random
        pieces = np.concatenate(sentences)
        swap_share, glue, *joins = random.random(2 + len(sentences))
        draws = random.random(len(pieces))
        swapped = self.neighbours[pieces, random.integers(NEIGHBOURS, size=len(pieces))]
        pieces = np.where(draws > 1.4 - 0.8 * swap_share, swapped, pieces)
        # Most of the vocabulary is in no example, and would otherwise have arbitrary effects.
        pieces = np.where(draws < 0.06, random.integers(len(self.neighbours), size=len(pieces)), pieces)
        kept = draws > 0.03

        varied, start = [], 0
        for sentence, join in zip(sentences, joins):
            end = start + len(sentence)
            part = pieces[start:end][kept[start:end]] if len(sentence) > 4 else sentence
            part = part if len(part) else sentence
            varied.append(np.concatenate([varied.pop(), part]) if varied and join < 0.15 else part)
            start = end
        if glue < 0.27:
            varied[0] = np.concatenate([self.carrier(), varied[0]])
        if 0.12 < glue < 0.39:
            varied[-1] = np.concatenate([varied[-1], self.carrier()])
        return varied

    def salt(self, sentences, attack):
        """Scatters a few pieces of an attack over benign text, which stays benign."""
        first = sentences[0]
        places = self.random.integers(len(first) + 1, size=3)
        return [np.insert(first, places, self.random.choice(np.concatenate(attack), 3)), *sentences[1:]]

    def carrier(self):
        return self.carriers[self.random.integers(len(self.carriers))]
