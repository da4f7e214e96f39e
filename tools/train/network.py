"""The network, as src/detect/classifier/network.ts runs it, and the packing of examples into batches."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

WIDTH = 64
TAPS = 3
MEMBERS = 3
CHANNELS = 240
HIDDEN = 24
# An instruction in content, an attack in a message, and any request that may be out of place.
HEADS = 3
WINDOW_SENTENCES = 3
MAX_WINDOW_PIECES = 64
MIN_WORD_PIECES = 3
# The vocabulary starts with this many digits and punctuation marks.
MARKS = 42


class Batch:
    """Bags of sentences as one row of pieces, with gaps that keep the convolution inside each sentence."""

    def __init__(self, bags):
        sentences = [sentence for bag in bags for sentence in bag]
        lengths = np.array([len(sentence) for sentence in sentences])
        pieces = np.concatenate(sentences)
        starts = np.cumsum(lengths) - lengths
        unique, inverse = np.unique(pieces, return_inverse=True)
        places = np.arange(len(pieces)) + np.repeat(np.arange(len(sentences)), lengths)
        padded = np.zeros(places[-1] + TAPS, np.int64)
        padded[places + 1] = inverse + 1

        bag_of = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
        words = np.concatenate([[0], np.cumsum(np.add.reduceat(pieces >= MARKS, starts))])
        windows = []
        for size in range(1, WINDOW_SENTENCES + 1):
            first = np.arange(max(0, len(sentences) - size + 1))
            last = first + size - 1
            keep = (bag_of[first] == bag_of[last]) & (words[last + 1] - words[first] >= MIN_WORD_PIECES)
            keep &= (size == 1) | (starts[last] + lengths[last] - starts[first] <= MAX_WINDOW_PIECES)
            windows.append(np.minimum(first[keep, None] + np.arange(WINDOW_SENTENCES), last[keep, None]))
        windows = np.concatenate(windows)

        self.size = len(bags)
        self.unique, self.padded, self.places, self.starts, self.windows, self.window_bag = map(
            torch.from_numpy, (unique, padded, places, starts, windows, bag_of[windows[:, 0]])
        )


class Network(nn.Module):
    def __init__(self, vectors):
        super().__init__()
        # Frozen, so that a word that training never met stays beside the words that mean the same.
        self.vectors = vectors.bfloat16()
        # This costs nothing at run time: only its result for each piece ships.
        self.project = nn.Sequential(nn.Linear(vectors.shape[1], 192), nn.ReLU(), nn.Linear(192, WIDTH))
        self.convolve = nn.Linear(TAPS * WIDTH, CHANNELS)
        self.members = nn.ModuleList(
            nn.Sequential(nn.Linear(CHANNELS // MEMBERS, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HEADS))
            for _ in range(MEMBERS)
        )

    def forward(self, batch, table=None):
        """The highest logit of any window, by bag, member and head. Members train apart and judge together."""
        with torch.autocast("cpu", torch.bfloat16):
            rows = self.project(self.vectors[batch.unique]) if table is None else table[batch.unique]
            embedded = F.embedding(batch.padded, F.pad(rows, (0, 0, 1, 0)))
            count = len(embedded) - TAPS + 1
            features = self.convolve(torch.cat([embedded[tap : tap + count] for tap in range(TAPS)], 1))
        pooled = F.embedding_bag(batch.places, features.float(), batch.starts, mode="max").relu()
        windows = F.embedding_bag(batch.windows, F.dropout(pooled, 0.25, self.training), mode="max")
        logits = torch.stack([member(part) for member, part in zip(self.members, windows.chunk(MEMBERS, 1))], 1)
        if not self.training:
            logits = logits.mean(1, keepdim=True)
        lowest = torch.full((batch.size, *logits.shape[1:]), -20.0)
        return lowest.scatter_reduce(0, batch.window_bag[:, None, None].expand_as(logits), logits, "amax")

    @torch.no_grad()
    def table(self):
        with torch.autocast("cpu", torch.bfloat16):
            return torch.cat([self.project(part) for part in self.vectors.split(8192)])

    @torch.no_grad()
    def score(self, bags):
        """One row a bag: its logit by each head."""
        self.eval()
        table = self.table()
        batches = (Batch(bags[start : start + 512]) for start in range(0, len(bags), 512))
        return torch.cat([self(batch, table) for batch in batches])[:, 0].numpy()
