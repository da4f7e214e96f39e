"""The second stage: a small transformer that scores each token."""

import copy

import torch
import torch.nn.functional as F
from embed import ENGLISH_ENCODER
from network import HEADS
from torch import nn
from transformers import AutoModel

# This mirrors src/detect/classifier/tagger.ts.
RUN_TOKENS = 5
# The encoder has six. Its first three catch nearly as much, in half the time.
LAYERS = 3


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        # On a CPU, plain attention trains nearly twice as fast as the fused kind.
        settings = {"attn_implementation": "eager", "hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
        self.encoder = AutoModel.from_pretrained(ENGLISH_ENCODER, add_pooling_layer=False, **settings)
        self.encoder.encoder.layer = self.encoder.encoder.layer[:LAYERS]
        # Frozen, so that a word that training never met stays beside the words that mean the same.
        self.encoder.embeddings.requires_grad_(False)
        self.heads = nn.Linear(self.encoder.config.hidden_size, HEADS)

    def forward(self, tokens, mask=None):
        return self.heads(self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state)


def logits_of(tagger, rows):
    """By row, token and head; with masks of the passage's tokens and of all real ones."""
    tokens = nn.utils.rnn.pad_sequence([torch.tensor(row[0]) for row in rows], batch_first=True)
    places = torch.arange(tokens.shape[1])
    starts, ends, lengths = torch.tensor([(*row[1], len(row[0])) for row in rows]).T[..., None]
    logits = tagger(tokens, places < lengths).float()
    return logits, (places >= starts) & (places < ends), (places > 0) & (places < lengths - 1)


def best_run(logits, inside):
    """The highest mean over a run of the passage's tokens. A shorter passage is one run."""
    mask = inside[..., None].float()
    total, count = (F.pad(values, (0, 0, 0, RUN_TOKENS)).unfold(1, RUN_TOKENS, 1).sum(3) for values in (logits * mask, mask))
    return (total / count.clamp(min=1)).masked_fill(count < count.amax(1, keepdim=True), -30).amax(1)


def losses_of(tagger, rows):
    """Each row's loss, and how wrong the tagger is about its passage as a whole."""
    logits, inside, real = logits_of(tagger, rows)
    weights = torch.tensor([row[2] for row in rows], dtype=torch.float)
    mean_over = lambda values, mask: (values * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    # Smoothed labels keep the scores of sure cases apart, where a threshold has to fall.
    wrong = lambda margin: 0.99 * F.softplus(-margin) + 0.01 * F.softplus(margin)
    whole = wrong(weights.sign() * best_run(logits, inside))
    each = mean_over(wrong(weights.sign()[:, None] * logits), inside)
    around = mean_over(wrong(-logits), real & ~inside)
    return (weights.abs() * (whole + 0.5 * each + 0.3 * around)).sum(1), (weights.abs() * whole).amax(1)


@torch.no_grad()
def errors_of(tagger, rows):
    """How wrong the tagger is about each row, from 0 to 1."""
    quick = copy.deepcopy(tagger).bfloat16()
    errors = torch.zeros(len(rows))
    for part in torch.tensor([len(row[0]) for row in rows]).argsort().split(32):
        errors[part] = losses_of(quick, [rows[index] for index in part])[1]
    return (1 - (-errors).exp()).numpy()


def fit_tagger(tagger, composer, steps, rate, last_share):
    """The rate falls to `last_share` of itself. A copy in bfloat16 does the arithmetic, and the tagger adds up the small steps."""
    quick = copy.deepcopy(tagger).bfloat16()
    weights, quick_weights = ([weight for weight in model.parameters() if weight.requires_grad] for model in (tagger, quick))
    for weight in weights:
        weight.grad = torch.zeros_like(weight)
    optimiser = torch.optim.AdamW(weights, rate, (0.9, 0.98), fused=True)
    ramp = lambda step: min((step + 1) / 30, 1, last_share + 1.5 * (1 - last_share) * (1 - step / steps))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, ramp)
    for _, rows in zip(range(steps), composer.batches()):
        losses, _ = losses_of(quick, rows)
        for weight, gradient in zip(weights, torch.autograd.grad(losses.sum() / 32, quick_weights)):
            weight.grad.copy_(gradient)
        nn.utils.clip_grad_norm_(weights, 2, foreach=True)
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            for weight, quick_weight in zip(weights, quick_weights):
                quick_weight.copy_(weight)
    return tagger
