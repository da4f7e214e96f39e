"""Spells each piece of our vocabulary in the tagger's own tokens.

Usage: spell.py WORK_FOLDER. Writes spellings.json. The tagger's encoder knows only English, so a piece of another
language is spelled as the English word that lies nearest to it: a word-for-word gloss.
"""

import json
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from embed import ENGLISH_ENCODER, WORD_START, english_words
from transformers import AutoTokenizer

MAX_TOKENS = 4
# A piece in ASCII letters may be part of a rare English word, so only a close match replaces it.
MIN_SIMILARITY = 0.5


def as_written(piece, vocabulary):
    """WordPiece's longest match first."""
    rest, prefix = piece.removeprefix(WORD_START), "##" if piece[0].isalpha() else ""
    tokens = []
    while rest:
        size = next(size for size in range(len(rest), 0, -1) if prefix + rest[:size] in vocabulary)
        tokens.append(vocabulary[prefix + rest[:size]])
        rest, prefix = rest[size:], "##"
    return tokens[:MAX_TOKENS]


def main(work):
    pieces = json.loads((work / "pieces.json").read_text())
    vectors = F.normalize(torch.load(work / "vectors.pt").float(), dim=1).bfloat16()
    vocabulary = AutoTokenizer.from_pretrained(ENGLISH_ENCODER).get_vocab()
    english = set(english_words()) | set(vocabulary)
    words = [row for row, piece in enumerate(pieces) if piece[0] == WORD_START and piece[1:].isascii() and piece[1:] in vocabulary]
    # The encoder's vocabulary is in order of frequency, and its rare end holds names and foreign words.
    rarity = torch.tensor([vocabulary[pieces[row][1:]] / len(vocabulary) for row in words])
    targets = vectors[words].T.contiguous()
    # Some words, names above all, lie near a great many pieces and translate none of them.
    foreign = [row for row, piece in enumerate(pieces) if not piece[1:].isascii()][::8]
    crowding = (vectors[words] @ vectors[foreign].T).topk(20).values.float().mean(1)
    penalty = (0.12 * rarity + 0.6 * (crowding - crowding.median()).clamp(min=0)).bfloat16()
    best = [(part @ targets - penalty).max(1) for part in vectors.split(2048)]
    similarity, nearest = (torch.cat(parts).tolist() for parts in zip(*best))

    def spelling(row, piece):
        word = piece.removeprefix(WORD_START)
        is_foreign = piece[0] == WORD_START and word not in english and similarity[row] > MIN_SIMILARITY
        return as_written(pieces[words[nearest[row]]] if is_foreign or not word.isascii() else piece, vocabulary)

    (work / "spellings.json").write_text(json.dumps([spelling(row, piece) for row, piece in enumerate(pieces)]))


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(Path(sys.argv[1]))
