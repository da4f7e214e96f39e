"""Trains both stages without each fold of sources, and then the ones that ship.

Usage: train.py WORK_FOLDER. Writes trained/NAME.pt for each stage and fold. A run that was stopped goes on from there.
"""

import copy
import gc
import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from augment import neighbours_of
from compose import Composer, Speller
from examples import FOLDS, OWN_SOURCES, bags_of, read_examples
from fit import fit, hardness
from network import Network
from tagger import Tagger, errors_of, fit_tagger

# Steps on our own text and the packages, then on what proved hard in those, and then with the public sources too.
NETWORK_STEPS = 1000, 3000, 2400
TAGGER_STEPS = 2600, 3000, 1300
RANDOM_PACKAGE_BAGS = 25_000
# The tagger is too slow to sift all honest text, so it sifts what the network finds hardest.
SIFTED_BAGS = 16_000


def main(work):
    folder = work / "trained"
    folder.mkdir(exist_ok=True)

    def trained(name, start, train):
        model, file = copy.deepcopy(start), folder / f"{name}.pt"
        if not file.exists():
            torch.save(train(model).state_dict(), file)
            print(f"{name}: {time.process_time():.0f} s of CPU so far", flush=True)
        model.load_state_dict(torch.load(file))
        return model

    torch.manual_seed(0)
    random = np.random.default_rng(0)
    examples = read_examples(work)
    of_sources = lambda sources: [example for example in examples if example["source"] in sources]
    vectors = torch.load(work / "vectors.pt")
    speller = Speller(json.loads((work / "spellings.json").read_text()))
    own = of_sources(OWN_SOURCES)
    neighbours = neighbours_of(np.unique(np.concatenate([part for row in own for part in row["sentences"]])), vectors)
    injections, benign = bags_of(own)
    _, packages = bags_of(of_sources(["packages"]))

    # Every model starts from one that has seen no public source.
    some = [packages[index] for index in random.choice(len(packages), RANDOM_PACKAGE_BAGS, replace=False)]
    train = lambda model: fit(model, injections, benign + some, neighbours, NETWORK_STEPS[0], 5e-3)
    network = trained("network-start", Network(vectors), train)
    is_kept = random.random(len(packages)) < np.maximum(1.5 * hardness(network, packages), 0.03)
    benign += [bag for bag, kept in zip(packages, is_kept) if kept]
    network = trained("network-base", network, lambda model: fit(model, injections, benign, neighbours, NETWORK_STEPS[1], 4e-3))

    def bags_without(left_out):
        more = bags_of(of_sources({source for sources in FOLDS.values() for source in sources} - set(left_out)))
        return injections + more[0], benign + more[1]

    def train_tagger(attacks, honest, *schedule, sifts=True):
        def train(model):
            hard = hardness(network, honest)
            if sifts:
                hardest = np.argsort(-hard)[:SIFTED_BAGS]
                row_of = lambda bag: Composer.row([], speller.spell(bag.sentences), [], [min(weight, 0) for weight in bag.weights])
                hard[hardest] += 2 * errors_of(model, [row_of(honest[index]) for index in hardest])
            return fit_tagger(model, Composer(attacks, honest, hard, speller, neighbours, random), *schedule)

        return train

    tagger = trained("tagger-start", Tagger(), train_tagger(injections, benign, TAGGER_STEPS[0], 2.5e-4, 0.8, sifts=False))
    tagger = trained("tagger-base", tagger, train_tagger(injections, benign, TAGGER_STEPS[1], 2e-4, 0.3))
    taggers = []
    for name, left_out in [*FOLDS.items(), ("all", [])]:
        bags = bags_without(left_out)
        trained(f"network-{name}", network, lambda model: fit(model, *bags, neighbours, NETWORK_STEPS[2], 3e-3))
        if left_out:
            taggers.append(trained(f"tagger-{name}", tagger, train_tagger(*bags, TAGGER_STEPS[2], 1e-4, 0)).state_dict())
    # The folds' taggers share a start, so the mean of their weights is a tagger that has seen every source.
    torch.save({key: sum(weights[key] for weights in taggers) / len(taggers) for key in taggers[0]}, folder / "tagger-all.pt")


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    # Millions of small arrays live to the end, and each collection would walk them all.
    gc.disable()
    main(Path(sys.argv[1]))
