"""Trains a network without each fold of sources, sets the thresholds from those, then trains the one that ships.

Usage: train.py WORK_FOLDER. Writes weights.bin, and leave-out/ for the benchmark.
"""

import copy
import json
import sys
from pathlib import Path

import numpy as np
import torch
from augment import neighbours_of
from examples import FOLDS, OWN_SOURCES, read_examples
from export import export
from fit import fit
from network import Network

# The share of benign rows, from sources that the network never saw, that a head may flag.
FALSE_ALARMS = {"tripwire": 0.006, "moderation": 0.022}
OWN_TEXT_STEPS = 1000
ALL_TEXT_STEPS = 1600


def benign_logits(network, examples):
    """One array for each head."""
    benign = [example for example in examples if example["label"] == "benign" and example["sentences"]]
    logits = network.score([example["sentences"] for example in benign])
    guards = np.array([example["guard"] for example in benign])
    return [logits[guards == guard, head] for head, guard in enumerate(FALSE_ALARMS)]


def thresholds_from(folds):
    return [
        float(np.quantile(np.concatenate([fold[head] for fold in folds]), 1 - share))
        for head, share in enumerate(FALSE_ALARMS.values())
    ]


def main(work):
    examples = read_examples(work)
    vectors = torch.load(work / "vectors.pt")
    hashes = np.fromfile(work / "hashes.bin", "<i4")

    # Every network starts from this one, which has seen only our own text.
    own = [example for example in examples if example["source"] in OWN_SOURCES]
    neighbours = neighbours_of(np.unique(np.concatenate([part for row in own for part in row["sentences"]])), vectors)
    torch.manual_seed(0)
    base = fit(Network(vectors), own, neighbours, OWN_TEXT_STEPS, 5e-3)

    def trained_without(sources):
        kept = [example for example in examples if example["source"] not in sources]
        return fit(copy.deepcopy(base), kept, neighbours, ALL_TEXT_STEPS, 4e-3)

    networks, unseen = {}, {}
    for name, sources in FOLDS.items():
        networks[name] = trained_without(sources)
        unseen[name] = benign_logits(networks[name], [example for example in examples if example["source"] in sources])

    leave_out = work / "leave-out"
    leave_out.mkdir(exist_ok=True)
    (leave_out / "folds.json").write_text(json.dumps(FOLDS))
    for name, network in networks.items():
        # A fold's own rows have no say in the threshold that they are measured at.
        thresholds = thresholds_from([logits for other, logits in unseen.items() if other != name])
        export(network, hashes, thresholds, leave_out / f"{name}.bin")
        print(f"without fold {name}: thresholds {thresholds}", flush=True)

    thresholds = thresholds_from(unseen.values())
    export(trained_without([]), hashes, thresholds, work / "weights.bin")
    print(f"all sources: thresholds {thresholds}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    main(Path(sys.argv[1]))
