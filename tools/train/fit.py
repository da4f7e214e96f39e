"""Trains a network for some steps."""

import numpy as np
import torch
import torch.nn.functional as F
from augment import Augmenter
from examples import shares, training_bags
from network import Batch

INJECTIONS, HARD_INJECTIONS = 48, 8
BENIGN, HARD_BENIGN, SALTED_BENIGN = 80, 26, 12
INJECTION_SHARES = {"written": 0.28, "generated": 0.42, "public": 0.3}
BENIGN_SHARES = {"written": 0.2, "generated": 0.15, "public": 0.65}
MINING_STEPS = 600


def hardness(network, bags, sign):
    """How wrong the network is about each bag, as chances that add up to one."""
    wrong = torch.sigmoid(-sign * torch.from_numpy(network.score([bag.sentences for bag in bags]))).numpy()
    chance = (wrong * np.array([bag.weights for bag in bags])).max(1) ** 0.6
    return chance / chance.sum()


def optimisers_for(network, rate):
    is_matrix = lambda weight: weight.ndim == 2 and len(weight) > 2
    weights = list(network.parameters())
    matrices = filter(is_matrix, weights)
    return [
        torch.optim.Muon(matrices, rate, 0.4, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([weight for weight in weights if not is_matrix(weight)], rate),
    ]


def fit(network, examples, neighbours, steps, rate):
    torch.manual_seed(steps)
    random = np.random.default_rng(steps)
    injections, benign = training_bags(examples)
    augmenter = Augmenter(neighbours, [bag.sentences[0] for bag in benign if bag.weights[0] == 1], random)
    injection_draws = random.choice(len(injections), (steps, INJECTIONS), p=shares(injections, INJECTION_SHARES))
    benign_draws = random.choice(len(benign), (steps, BENIGN), p=shares(benign, BENIGN_SHARES))
    signs = torch.tensor([1.0] * INJECTIONS + [-1.0] * BENIGN)[:, None, None]

    optimisers = optimisers_for(network, rate)
    ramp = lambda step: min((step + 1) / 50, 1, 1.5 * (1 - step / steps))
    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, ramp) for optimiser in optimisers]
    for step in range(steps):
        if step % MINING_STEPS == MINING_STEPS // 4:
            for bags, draws, count, sign in (
                (injections, injection_draws, HARD_INJECTIONS, 1),
                (benign, benign_draws, HARD_BENIGN, -1),
            ):
                draws[step:, :count] = random.choice(len(bags), (steps - step, count), p=hardness(network, bags, sign))

        bags = [injections[index] for index in injection_draws[step]] + [benign[index] for index in benign_draws[step]]
        varied = [augmenter.vary(bag.sentences) for bag in bags]
        varied[-SALTED_BENIGN:] = map(augmenter.salt, varied[-SALTED_BENIGN:], varied)
        for index in INJECTIONS + np.flatnonzero(random.random(BENIGN) < 0.25):
            # Suspect sentences from different passages don't add up to an attack.
            other = INJECTIONS + random.integers(HARD_BENIGN)
            if bags[other].weights[0] == 1:
                varied[index] = varied[index][-2:] + varied[other][:1]
        batch = Batch(varied)
        network.train()
        network.zero_grad()
        weights = torch.tensor([bag.weights for bag in bags])[:, None]
        (F.softplus(-signs * network(batch)) * weights).mean().backward()
        for part in optimisers + schedules:
            part.step()
    return network
