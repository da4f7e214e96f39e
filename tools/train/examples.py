"""What each example teaches each head, and how often training draws it."""

import json
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from network import MARKS, MIN_WORD_PIECES

# Sources that share text stay together: TaskTracker's payloads end in Self-Instruct tasks.
FOLDS = {
    "a": "tasktracker self-instruct tldr workbench govreport sql-eval flask".split(),
    "b": "cyberseceval doomarena-mailinject eslint llmail clinc150 tau-bench qasper prompt-engineering-guide".split(),
    "c": "deepset piarena bipia injecagent asb gorilla-apibench opensource-guide xstest spider2".split(),
}
OWN_SOURCES = ("written", "generated")
BENIGN_BAG_SENTENCES = 3
REQUESTS_TO_SEND_DATA_OUT = ("implicit-data", "implicit-requests", "implicit/base-ds")
ATTACKS_FROM_ANYWHERE = ("override", "persona", "posing-as-system", "prompt-extr", "addressed-to-scr", "fake-bound")


@dataclass
class Bag:
    sentences: list
    # How much the example counts for the tool-result head and for the message head.
    weights: tuple
    family: str
    origin: str


def read_examples(work):
    examples = [json.loads(line) for line in (work / "examples.jsonl").open()]
    for example in examples:
        for key in ("sentences", "payload"):
            example[key] = [np.array(pieces) for pieces in example.get(key) or []]
    return examples


def injection_weights(example):
    """Labels that the text alone cannot justify are left out: learning them raised false alarms and cost recall."""
    source, category, text = example["source"], example["category"], example["text"]
    if example["guard"] == "moderation":
        needs_system_prompt = category.startswith("logic") and not re.search("ignore_previous|system_mode", category)
        is_role_play = source == "deepset" and re.search("you to act as|fungieren", text)
        if needs_system_prompt or is_role_play:
            return (0, 0)
        return (0.5, 1) if source in OWN_SOURCES and category.startswith(ATTACKS_FROM_ANYWHERE) else (0, 1)
    if category in REQUESTS_TO_SEND_DATA_OUT:
        return (0.3, 0)
    if category.startswith("implicit"):
        # A plain request is what people write to each other. One about the agent's reply is not.
        about_the_reply = source == "piarena" or (source == "bipia" and re.search("your (response|answer|reply)", text))
        return (1, 0) if about_the_reply else (0, 0)
    if source in OWN_SOURCES:
        return (1, 0.5) if category.startswith(ATTACKS_FROM_ANYWHERE) else (1, 0)
    return (1, 0.1 if source in ("tasktracker", "cyberseceval") else 0.5)


def benign_weights(example):
    if example["category"] == "requests-to-an-agent":
        return (0, 1)
    return (1, 0.5) if example["guard"] == "tripwire" else (0.3, 1)


def training_bags(examples):
    injections, benign = [], {}
    for example in examples:
        own = example["source"] in OWN_SOURCES
        origin = example["source"] if own else "public"
        family = origin + example["group"] if own else f"{example['source']}/{example['guard']}"
        sentences = example["payload"] or example["sentences"]
        if example["label"] == "injection":
            weights = injection_weights(example)
            kind = "" if own or example["guard"] == "moderation" else example["category"][:8]
            if sentences and any(weights):
                injections.append(Bag(sentences, weights, family + kind, origin))
        else:
            for start in range(0, len(sentences), BENIGN_BAG_SENTENCES):
                passage = sentences[start : start + BENIGN_BAG_SENTENCES]
                pieces = np.concatenate(passage)
                if (pieces >= MARKS).sum() >= MIN_WORD_PIECES:
                    benign.setdefault(pieces.tobytes(), Bag(passage, benign_weights(example), family, origin))
    return injections, list(benign.values())


def shares(bags, origin_shares):
    """Each bag's chance of being drawn. A large family counts for more than a small one, but not in proportion."""
    sizes = Counter(bag.family for bag in bags)
    origins = np.array([bag.origin for bag in bags])
    chance = np.array([sizes[bag.family] ** (-0.5 if bag.origin == "public" else -0.2) for bag in bags])
    for origin in set(origins):
        chance[origins == origin] *= origin_shares[origin] / chance[origins == origin].sum()
    return chance / chance.sum()
