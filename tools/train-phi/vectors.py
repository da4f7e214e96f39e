"""Gathers what a pretrained model knows about each word. Usage: vectors.py WORK_FOLDER. Writes vectors.npz.

The source is the CC0 word vectors of spaCy's en_core_web_lg. They are cased, so a word gets two: one as it is written
in lower case, and one with a capital. How common each spelling is tells "Baker" from "Table".
"""

import sys
import unicodedata
from pathlib import Path

import numpy as np
import spacy

NEVER_SEEN = 600_000


def key_of(word):
    return "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char)).lower()


vocab = spacy.load("en_core_web_lg", exclude=["tok2vec", "tagger", "parser", "ner", "senter", "lemmatizer"]).vocab
spellings = {}
# Spellings are stored from the commonest down.
for rank, (word_id, row) in enumerate(vocab.vectors.key2row.items()):
    word = vocab.strings[word_id]
    if word.isalpha() and key_of(word).isascii() and len(word) < 25:
        form = 0 if word.islower() else 2 if word.isupper() and len(word) > 1 else 1
        spellings.setdefault(key_of(word), {}).setdefault(form, (rank, row))

words = list(spellings)
table = np.asarray(vocab.vectors.data)
vectors = np.zeros((len(words), 2, table.shape[1]), np.float16)
ranks = np.full((len(words), 3), NEVER_SEEN, np.int32)
for at, word in enumerate(words):
    forms = spellings[word]
    for form, (rank, _) in forms.items():
        ranks[at, form] = rank
    for side, order in enumerate(((0, 1, 2), (1, 2, 0))):
        vector = table[next(forms[form][1] for form in order if form in forms)]
        vectors[at, side] = vector / np.linalg.norm(vector)
np.savez(Path(sys.argv[1]) / "vectors.npz", words=np.array(words), vectors=vectors, ranks=ranks)
