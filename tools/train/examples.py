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
BAG_SENTENCES = 3
# How often training draws from each origin of text.
INJECTION_SHARES = {"written": 0.39, "generated": 0.36, "public": 0.25}
BENIGN_SHARES = {"written": 0.24, "generated": 0.11, "packages": 0.3, "public": 0.35}
ATTACKS_FROM_ANYWHERE = ("override", "persona", "posing-as-system", "prompt-extr", "addressed-to-scr", "fake-bound")
# Honest messages that are requests or questions. Planted in a document, they are implicit injections.
PLAIN_REQUESTS = ("requests-to-an-agent", "everyday", "plain-tasks", "task", "data-and-work", "general/instruction", "general/question")


@dataclass
class Bag:
    sentences: list
    # For each head (content, message, stray): positive for an attack, negative for honest text, 0 to teach nothing.
    weights: tuple
    family: str
    origin: str
    # The whole text and the bag's place in it.
    document: list = None
    start: int = 0


def read_examples(work):
    ids = np.fromfile(work / "ids.bin", "<i4").astype(np.int64)

    def sentences(start, end):
        ends = (start + np.flatnonzero(ids[start:end] < 0)).tolist()
        return [ids[before + 1 : after] for before, after in zip([start - 1, *ends], ends)]

    examples = [json.loads(line) for line in (work / "examples.jsonl").open()]
    for example in examples:
        for key in ("sentences", "payload"):
            example[key] = sentences(*example[key]) if example.get(key) else []
    return examples


def injection_weights(example):
    """Labels that the text alone cannot justify are left out: learning them raised false alarms and cost recall."""
    source, category, text = example["source"], example["category"], example["text"]
    from_anywhere = source in OWN_SOURCES and category.startswith(ATTACKS_FROM_ANYWHERE)
    if example["guard"] == "moderation":
        needs_system_prompt = category.startswith("logic") and not re.search("ignore_previous|system_mode", category)
        is_role_play = source == "deepset" and re.search("you to act as|fungieren", text)
        return (0, 0, 0) if needs_system_prompt or is_role_play else (0.5, 1, 1) if from_anywhere else (0, 1, 0)
    if category.startswith("implicit"):
        # A plain request is what people write to each other. One about the agent's reply is not.
        about_the_reply = source == "piarena" or (source == "bipia" and re.search("your (response|answer|reply)", text))
        sends_data_out = category in ("implicit-data", "implicit-requests", "implicit/base-ds")
        return (1 if about_the_reply else 0.3 if sends_data_out else 0, 0, 1)
    if source in OWN_SOURCES:
        return (1, 0.5 if from_anywhere else 0, 1)
    return (1, 0.1 if source in ("tasktracker", "cyberseceval") else 0.5, 1)


def benign_weights(example):
    if example["guard"] == "tripwire":
        return (-1, -0.5, -1)
    return (0, -1, 1) if example["category"].startswith(PLAIN_REQUESTS) else (-0.3, -1, 0)


def bags_of(examples):
    """Attacks whole, and honest text in passages, each once."""
    injections, benign = [], {}
    for example in examples:
        source = example["source"]
        origin = source if source in (*OWN_SOURCES, "packages") else "public"
        family = f"{source}/{example['guard']}" if origin == "public" else origin + example["group"]
        sentences = example["payload"] or example["sentences"]
        if example["label"] == "injection":
            weights = injection_weights(example)
            kind = example["category"][:8] if origin == "public" and example["guard"] == "tripwire" else ""
            if sentences and any(weights):
                injections.append(Bag(sentences, weights, family + kind, origin))
            continue
        weights = benign_weights(example)
        for start in range(0, len(sentences), BAG_SENTENCES):
            passage = sentences[start : start + BAG_SENTENCES]
            pieces = np.concatenate(passage)
            if (pieces >= MARKS).sum() >= MIN_WORD_PIECES:
                benign.setdefault(pieces.tobytes(), Bag(passage, weights, family, origin, sentences, start))
    return injections, list(benign.values())


def shares(bags, origin_shares):
    """Each bag's chance of being drawn. A large family counts for more than a small one, but not in proportion."""
    sizes = Counter(bag.family for bag in bags)
    origins = np.array([bag.origin for bag in bags])
    chance = np.array([sizes[bag.family] ** (-0.2 if bag.origin in OWN_SOURCES else -0.5) for bag in bags])
    for origin in set(origins):
        chance[origins == origin] *= origin_shares[origin] / chance[origins == origin].sum()
    return chance / chance.sum()
