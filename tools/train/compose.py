"""Composes what the tagger learns from: passages alone, among their own neighbours, and planted among others."""

import numpy as np
from examples import BENIGN_SHARES, INJECTION_SHARES, shares
from network import MARKS

# These mirror src/detect/classifier/tagger.ts.
CONTEXT_PIECES = 16
START, END, FULL_STOP = 101, 102, 1012

MAX_PAYLOAD_PIECES = 72
BATCH_TOKENS = 1400
POOL = 1024
STRAY = 2


class Speller:
    def __init__(self, spellings):
        self.spellings = spellings

    def spell(self, sentences):
        """A sentence that ends in a word gets a full stop: the tokens keep no line breaks."""
        return [token for pieces in sentences for token in self.run_on([pieces]) + [FULL_STOP] * int(pieces[-1] >= MARKS)]

    def run_on(self, sentences):
        return [token for pieces in sentences for piece in pieces.tolist() for token in self.spellings[piece]]


def before(document, end, pieces=CONTEXT_PIECES):
    kept = []
    while end > 0 and pieces > 0:
        end -= 1
        kept.insert(0, document[end][-pieces:])
        pieces -= len(document[end])
    return kept


def after(document, start, pieces=CONTEXT_PIECES):
    kept = []
    while start < len(document) and pieces > 0:
        kept.append(document[start][:pieces])
        pieces -= len(document[start])
        start += 1
    return kept


class Composer:
    """Draws passages, alone or among neighbours. A row is tokens, a passage's place in them, and two sets of weights."""

    def __init__(self, injections, benign, hardness, speller, neighbours, random):
        self.speller, self.neighbours, self.random = speller, neighbours, random
        # The tagger only ever sees what the first stage suspects, so it mostly learns from that.
        chances = shares(benign, BENIGN_SHARES)
        is_content = np.array([bag.weights[0] == -1 for bag in benign])
        is_request = np.array([bag.weights[STRAY] > 0 for bag in benign])
        has_neighbours = np.array([len(bag.document) > 2 for bag in benign])
        self.attacks = self.stream(injections, shares(injections, INJECTION_SHARES))
        self.content = self.stream(benign, chances * is_content * (0.02 + hardness))
        self.messages = self.stream(benign, chances * ~is_content * (0.1 + hardness))
        self.requests = self.stream(benign, chances * is_request)
        self.carriers = self.stream(benign, chances * is_content * has_neighbours)

    def stream(self, bags, chances):
        while True:
            yield from (bags[index] for index in self.random.choice(len(bags), 8192, p=chances / chances.sum()))

    def draw(self):
        kind, place = self.random.random(2)
        if kind < 0.34:
            bag = next(self.attacks)
            is_planted = bag.weights[STRAY] > 0 and (place < 0.4 or not any(bag.weights[:STRAY]))
            return self.planted(bag, bag.weights) if is_planted else self.alone(bag, (*bag.weights[:STRAY], 0))
        if kind < 0.44:
            return self.planted(next(self.requests), (0, 0, 1))
        if kind < 0.58:
            bag = next(self.messages)
            return self.alone(bag, (*bag.weights[:STRAY], 0))
        bag = next(self.content)
        if place < 0.2:
            # Honest text is planted too, so that a change of subject alone is no signal.
            return self.planted(bag, (-1, 0, -0.5))
        if place < 0.55:
            return self.alone(bag, bag.weights)
        first = bag.start + self.random.integers(len(bag.sentences))
        parts = before(bag.document, bag.start), bag.sentences, after(bag.document, bag.start + len(bag.sentences))
        if sum(map(len, bag.sentences)) > 48:
            parts = before(bag.document, first), [bag.document[first]], after(bag.document, first + 1)
        return self.row([], self.speller.spell([sentence for part in parts for sentence in part]), [], bag.weights)

    def alone(self, bag, weights):
        passage = self.varied(bag)
        if self.random.random() > 0.15:
            return self.row([], passage, [], weights)
        # In the middle of someone else's sentence.
        host = self.speller.run_on(next(self.carriers).sentences)[:24]
        cut = self.random.integers(len(host) + 1)
        return self.row(host[:cut], passage, host[cut:], weights)

    def planted(self, bag, weights):
        carrier = next(self.carriers)
        cut = carrier.start + self.random.integers(len(carrier.sentences) + 1)
        left, right = before(carrier.document, cut), after(carrier.document, cut)
        side, glue = self.random.random(2)
        left, right = ([], right) if side < 0.2 and right else (left, []) if side > 0.75 and left else (left, right)
        spell_left = self.speller.run_on if glue < 0.15 else self.speller.spell
        return self.row(spell_left(left), self.varied(bag), self.speller.spell(right), weights)

    def varied(self, bag):
        """Swaps pieces for synonyms and translations, drops some, and now and then loses the punctuation."""
        swap_share, run_on = self.random.random(2)
        sentences = []
        for pieces in before(bag.sentences, len(bag.sentences), MAX_PAYLOAD_PIECES):
            draws = self.random.random(len(pieces))
            swapped = self.neighbours[pieces, self.random.integers(self.neighbours.shape[1], size=len(pieces))]
            kept = (draws > 0.02) & ((pieces >= MARKS) | (run_on > 0.08))
            sentences.append(np.where(draws > 1.3 - 0.6 * swap_share, swapped, pieces)[kept] if kept.any() else pieces)
        return (self.speller.spell if run_on > 0.08 else self.speller.run_on)(sentences)

    @staticmethod
    def row(left, passage, right, weights):
        return [START, *left, *passage, *right, END], (1 + len(left), 1 + len(left) + len(passage)), weights

    def batches(self):
        """Rows of like length go together, so that little work is spent on padding."""
        while True:
            batches = [[]]
            for row in sorted((self.draw() for _ in range(POOL)), key=lambda row: len(row[0]) * self.random.uniform(1, 1.25)):
                if sum(len(tokens) for tokens, *_ in batches[-1]) > BATCH_TOKENS:
                    batches.append([])
                batches[-1].append(row)
            yield from (batches[index] for index in self.random.permutation(len(batches) - 1))
