"""Trains the tagger on one core. Usage: train.py WORK_FOLDER [EPOCHS]. Writes weights.bin, which tagger/network.ts reads."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import nn

FORMAT_VERSION = 1
WORD, AFFIX, SHAPE, STATE, HIDDEN = 24, 16, 8, 40, 32
AFFIX_BUCKETS, MAX_AFFIXES, SHAPES = 16_384, 16, 36
COMPONENTS = 96
LISTS = 3
TUNED_WORDS = 3_000
STORED_ROWS = 48_000
LONGEST, BATCH_TOKENS = 160, 4_096
IGNORED = 3

torch.set_num_threads(1)
torch.manual_seed(1)
rng = np.random.default_rng(1)
work, epochs = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 3


def load_words():
    """The vocabulary with what is known of each word, and the words whose vector training may also move. Row 0 is the unknown word."""
    stored = np.load(work / "vectors.npz")
    own = " ".join(file.read_text() for file in sorted((Path(__file__).parent / "grammar").glob("*.txt")))
    own = sorted(set(re.findall("[a-z]+", own.lower())))
    known = stored["words"].tolist()
    lists = [set(listed) for listed in json.load(open(work / "lists.json"))]
    words = ["", *known, *sorted(set(own).union(*lists) - set(known))]
    knowledge = torch.zeros(len(words), 2 * COMPONENTS + 4 + LISTS)
    knowledge[:, -LISTS:] = 3 * torch.tensor([[word in listed for listed in lists] for word in words])
    for side in (0, 1):
        vectors = torch.from_numpy(stored["vectors"][:, side]).float()
        vectors -= vectors.mean(0)
        variances, axes = torch.linalg.eigh(vectors.T @ vectors / len(vectors))
        reduced = vectors @ axes[:, -COMPONENTS:] / variances[-COMPONENTS:] ** 0.35
        knowledge[1 : len(known) + 1, side * COMPONENTS : (side + 1) * COMPONENTS] = reduced / reduced.std()
    ranks = torch.from_numpy(stored["ranks"]).float().add(10).log()
    knowledge[1 : len(known) + 1, -4 - LISTS : -LISTS] = torch.cat([13.3 - ranks, 2 * (ranks[:, :1] - ranks[:, 1:2])], 1)
    return words, knowledge, {*known[:TUNED_WORDS], *own}


class Tagger(nn.Module):
    def __init__(self, knowledge, tuned_rows):
        super().__init__()
        self.knowledge, self.tuned_rows = knowledge, tuned_rows
        self.project = nn.Sequential(nn.Linear(knowledge.shape[1], 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, WORD))
        self.tuning = nn.Embedding(int(tuned_rows.max()) + 1, WORD, padding_idx=0)
        self.affixes = nn.EmbeddingBag(AFFIX_BUCKETS, AFFIX, mode="sum", padding_idx=0)
        self.shapes = nn.Embedding(SHAPES, SHAPE)
        nn.init.zeros_(self.tuning.weight)
        nn.init.normal_(self.affixes.weight, std=0.01)
        self.lstm = nn.LSTM(WORD + AFFIX + SHAPE, STATE, bidirectional=True)
        self.hidden = nn.Linear(WORD + AFFIX + SHAPE + 2 * STATE, HIDDEN)
        self.out = nn.Linear(HIDDEN, 3)

    def word_vectors(self, rows):
        knowledge = self.knowledge[rows]
        # The generated names all come from the lists, and real ones often don't.
        if self.training:
            knowledge[torch.rand(len(rows)) < 0.5, -LISTS:] = 0
        return torch.tanh(self.project(knowledge) + self.tuning(self.tuned_rows[rows]))

    def forward(self, forms, forgotten):
        distinct, at = forms.unique(return_inverse=True)
        spelling = torch.cat([nn.functional.dropout(self.affixes(form_affixes[distinct]), 0.2), self.shapes(form_shapes[distinct])], 1)
        rows, row_at = form_rows[forms].masked_fill(forgotten, 0).unique(return_inverse=True)
        embed = nn.functional.embedding
        inputs = torch.cat([embed(row_at, self.word_vectors(rows)), embed(at, spelling)], 2)
        return self.out(self.hidden(torch.cat([inputs, self.lstm(inputs)[0]], 2)).relu())


def batches(stream):
    """Examples of one length go together, so that none is padded."""
    by_length = defaultdict(list)
    ends = np.flatnonzero(stream < 0)
    for start, end in zip([0, *(ends + 1)], ends):
        for first in range(start, end, LONGEST):
            by_length[min(LONGEST, end - first)].append(first)
    found = []
    for length, starts in by_length.items():
        for group in np.array_split(rng.permutation(starts), -(-len(starts) * length // BATCH_TOKENS)):
            found.append((length, group))
    return [found[at] for at in rng.permutation(len(found))]


def train(model, stream):
    plan = [batch for _ in range(epochs) for batch in batches(stream)]
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=len(plan), pct_start=0.05, cycle_momentum=False)
    running = 0
    for step, (length, starts) in enumerate(plan):
        tokens = torch.from_numpy(stream[np.arange(length)[:, None] + starts]).long()
        forms, labels = tokens // 4, tokens % 4
        # Now and then a rarer word is treated as unknown, so that its spelling and its neighbours have to tell.
        forgotten = torch.rand(forms.shape) < torch.where(form_rows[forms] > TUNED_WORDS, 0.08, 0.01)
        loss = nn.functional.cross_entropy(model(forms, forgotten).flatten(0, 1), labels.flatten(), ignore_index=IGNORED, reduction="sum") / BATCH_TOKENS
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        running += 0.005 * (loss.item() - running)
        if step % 1_000 == 0:
            print(f"step {step} of {len(plan)}: loss {running:.4f}", flush=True)


def hash_text(text):
    value = 0x811C9DC5
    for char in text:
        value = (value ^ ord(char)) * 0x01000193 & 0xFFFFFFFF
    return value


@torch.inference_mode()
def export(model):
    """Common and tuned words keep their own row. A rare word points to the stored row that is nearest to its own."""
    vectors = model.eval().word_vectors(torch.arange(len(words)))
    priority = torch.rand(len(words)) + (torch.arange(len(words)) < STORED_ROWS // 2) + (model.tuned_rows > 0)
    priority[0] = 9
    table = vectors[priority.topk(STORED_ROWS).indices]
    lengths = table.square().sum(1)
    nearest = torch.cat([torch.addmm(lengths, part, table.T, alpha=-2).argmin(1) for part in vectors.split(512)])
    hashes, first = np.unique(np.array([hash_text(word) for word in words[1:]], "<u4"), return_index=True)
    affix_scale = model.affixes.weight.abs().max() / 127
    lstm = dict(model.lstm.named_parameters())
    both = lambda name: torch.cat([lstm[f"{name}_l0"], lstm[f"{name}_l0_reverse"]])
    inputs = WORD + AFFIX + SHAPE
    floats = [
        affix_scale,
        model.shapes.weight,
        torch.cat([both("weight_ih"), model.hidden.weight[:, :inputs]]),
        torch.cat([both("bias_ih") + both("bias_hh"), model.hidden.bias]),
        both("weight_hh"),
        model.hidden.weight[:, inputs:],
        model.out.weight,
        model.out.bias,
    ]
    arrays = [
        np.array([FORMAT_VERSION, len(hashes), STORED_ROWS, WORD, AFFIX, SHAPE, STATE, HIDDEN], "<u4"),
        hashes,
        *(values.detach().numpy().astype("<f4") for values in floats),
        nearest[1:][first].numpy().astype("<u2"),
        (table * 127).round().numpy().astype("i1"),
        (model.affixes.weight / affix_scale).round().numpy().astype("i1"),
    ]
    (work / "weights.bin").write_bytes(b"".join(array.tobytes() for array in arrays))


words, knowledge, tuned = load_words()
row_of = {word: row for row, word in enumerate(words)}
is_tuned = torch.tensor([word in tuned for word in words])
features = json.load(open(work / "forms.json"))
form_rows = torch.tensor([row_of.get(form["key"], 0) for form in features])
form_shapes = torch.tensor([form["shape"] for form in features])
form_affixes = torch.tensor([(form["affixes"] + [0] * MAX_AFFIXES)[:MAX_AFFIXES] for form in features])
tagger = Tagger(knowledge, is_tuned.cumsum(0) * is_tuned)
train(tagger, np.fromfile(work / "tokens.bin", "<i4"))
torch.save(tagger.state_dict(), work / "tagger.pt")
export(tagger)
