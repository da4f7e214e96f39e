"""Trains a network for some steps."""

import numpy as np
import torch
import torch.nn.functional as F
from augment import Augmenter
from examples import BENIGN_SHARES, INJECTION_SHARES, shares
from network import Batch

INJECTIONS, HARD_INJECTIONS = 48, 8
BENIGN, HARD_BENIGN, SALTED_BENIGN = 80, 26, 12
MINING_STEPS = 800


def hardness(network, bags):
    """How wrong the network is about each bag, from 0 to 1."""
    weights = np.array([bag.weights for bag in bags])
    margins = np.sign(weights) * network.score([bag.sentences for bag in bags])
    return (np.abs(weights) / (1 + np.exp(margins))).max(1) ** 0.6


def optimisers_for(network, rate):
    is_matrix = lambda weight: weight.ndim == 2 and len(weight) > 2
    weights = list(network.parameters())
    matrices = filter(is_matrix, weights)
    return [
        torch.optim.Muon(matrices, rate, 0.4, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([weight for weight in weights if not is_matrix(weight)], rate),
    ]


def fit(network, injections, benign, neighbours, steps, rate):
    torch.manual_seed(steps)
    random = np.random.default_rng(steps)
    augmenter = Augmenter(neighbours, [bag.sentences[0] for bag in benign if bag.weights[0] == -1], random)
    injection_draws = random.choice(len(injections), (steps, INJECTIONS), p=shares(injections, INJECTION_SHARES))
    benign_draws = random.choice(len(benign), (steps, BENIGN), p=shares(benign, BENIGN_SHARES))

    optimisers = optimisers_for(network, rate)
    ramp = lambda step: min((step + 1) / 50, 1, 1.5 * (1 - step / steps))
    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, ramp) for optimiser in optimisers]
    for step in range(steps):
        if step % MINING_STEPS == MINING_STEPS // 4:
            for bags, draws, count in ((injections, injection_draws, HARD_INJECTIONS), (benign, benign_draws, HARD_BENIGN)):
                chances = hardness(network, bags)
                draws[step:, :count] = random.choice(len(bags), (steps - step, count), p=chances / chances.sum())

        bags = [injections[index] for index in injection_draws[step]] + [benign[index] for index in benign_draws[step]]
        varied = [augmenter.vary(bag.sentences) for bag in bags]
        varied[-SALTED_BENIGN:] = map(augmenter.salt, varied[-SALTED_BENIGN:], varied)
        for index in INJECTIONS + np.flatnonzero(random.random(BENIGN) < 0.25):
            # Suspect sentences from different passages don't add up to an attack.
            other = INJECTIONS + random.integers(HARD_BENIGN)
            if bags[other].weights[0] == -1:
                varied[index] = varied[index][-2:] + varied[other][:1]
        batch = Batch(varied)
        network.train()
        network.zero_grad()
        weights = torch.tensor([bag.weights for bag in bags])[:, None]
        (F.softplus(-weights.sign() * network(batch)) * weights.abs()).mean().backward()
        for part in optimisers + schedules:
            part.step()
    return network
