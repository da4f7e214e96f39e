"""Builds the vocabulary, and a vector for each of its pieces from a multilingual sentence encoder.

Usage: embed.py WORK_FOLDER. Writes pieces.json and vectors.pt. It reads none of the public data.
"""

import json
import re
import sys
import unicodedata
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoTokenizer

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_WORDS = 12_000
ENCODER_PIECES = 125_000
COMPONENTS = 256
LONGEST_PIECE = 20
WORD_START = "▁"
SCRIPTS = tuple(
    "LATIN CYRILLIC GREEK ARABIC HEBREW DEVANAGARI BENGALI TAMIL THAI HANGUL CJK HIRAGANA KATAKANA".split()
)


def is_word(text):
    return 0 < len(text) < LONGEST_PIECE and all(
        unicodedata.category(char)[0] in "LM" and ord(char) < 0x10000 and unicodedata.name(char, "").startswith(SCRIPTS)
        for char in text
    )


def english_words():
    """The whole words of two English vocabularies and of our own English text."""
    bert = Path(hf_hub_download(ENGLISH_ENCODER, "vocab.txt")).read_text().split("\n")
    roberta = [piece[1:] for piece in json.load(open(hf_hub_download("FacebookAI/roberta-base", "vocab.json"))) if piece[0] == "Ġ"]
    files = [file for file in Path(__file__).parent.rglob("*.txt") if not re.search("multilingual|languages", file.name)]
    own = re.findall(r"(?<![\w$@\\])[a-z]+\b", "\n".join(file.read_text() for file in files).lower())
    return sorted({word for word in bert + roberta + own if re.fullmatch("[a-z]{4,}", word)})


def choose_pieces(tokenizer, english):
    """Maps each lower-case piece to the encoder's ids that spell it."""
    scored = json.load(open(hf_hub_download(ENCODER, "tokenizer.json")))["model"]["vocab"]
    by_frequency = sorted(range(4, len(scored)), key=lambda index: -scored[index][1])
    marks = [chr(code) for code in range(33, 127) if not chr(code).isalpha()]
    pieces = {mark: tokenizer.encode(mark, add_special_tokens=False) for mark in marks}
    for index in by_frequency:
        piece = scored[index][0].lower()
        if is_word(piece.removeprefix(WORD_START)) and (len(pieces) < ENCODER_PIECES or len(piece) == 1):
            pieces.setdefault(piece, [index])
    # The encoder spells many common words in parts, and a part alone has lost the word's meaning.
    others = Path(hf_hub_download("google-bert/bert-base-multilingual-cased", "vocab.txt")).read_text().split("\n")
    for words, limit in ((english, None), (others, OTHER_WORDS)):
        fresh = [word for word in words if len(word) > 3 and word.islower() and is_word(word)]
        for word in [word for word in fresh if WORD_START + word not in pieces][:limit]:
            pieces[WORD_START + word] = tokenizer.encode(word, add_special_tokens=False)
    return pieces


@torch.inference_mode()
def encode(spellings, tokenizer, name):
    """The encoder's output for each piece alone, beside its input embedding."""
    model = AutoModel.from_pretrained(name, dtype=torch.bfloat16).eval()
    vectors = torch.zeros(len(spellings), 2, model.config.hidden_size)
    for length in sorted({len(ids) for ids in spellings}):
        rows = [row for row, ids in enumerate(spellings) if len(ids) == length]
        for start in range(0, len(rows), 256):
            batch = rows[start : start + 256]
            ids = torch.tensor([[tokenizer.cls_token_id, *spellings[row], tokenizer.sep_token_id] for row in batch])
            vectors[batch, 0] = model(input_ids=ids).last_hidden_state.float().mean(1)
            vectors[batch, 1] = model.get_input_embeddings()(ids[:, 1:-1]).float().mean(1)
    return vectors


def reduce(vectors):
    """The principal components of both views together, partly whitened."""
    joined = torch.nn.functional.normalize(vectors - vectors.mean(0), dim=2).flatten(1)
    variances, axes = torch.linalg.eigh(joined.T @ joined / len(joined))
    reduced = joined @ axes.flip(1)[:, :COMPONENTS] / variances.flip(0)[:COMPONENTS] ** 0.25
    return reduced / reduced.std()


def mend_english(vectors, pieces, words):
    """Words that the encoder spells in parts get most of their meaning from an English encoder, which knows them."""
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH_ENCODER)
    row_of = {piece: row for row, piece in enumerate(pieces)}
    words = [word for word in words if WORD_START + word in pieces]
    rows = torch.tensor([row_of[WORD_START + word] for word in words])
    whole = torch.tensor([len(pieces[WORD_START + word]) == 1 for word in words])
    english = reduce(encode(tokenizer(words, add_special_tokens=False)["input_ids"], tokenizer, ENGLISH_ENCODER))
    mapped = english[~whole] @ torch.linalg.lstsq(english[whole], vectors[rows[whole]]).solution
    blend = 0.7 * mapped / mapped.std() + 0.3 * vectors[rows[~whole]]
    vectors[rows[~whole]] = blend / blend.std()
    return vectors


if __name__ == "__main__":
    torch.set_num_threads(1)
    work = Path(sys.argv[1])
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    english = english_words()
    pieces = choose_pieces(tokenizer, english)
    (work / "pieces.json").write_text(json.dumps(list(pieces), ensure_ascii=False))
    vectors = reduce(encode(list(pieces.values()), tokenizer, ENCODER))
    torch.save(mend_english(vectors, pieces, english).half(), work / "vectors.pt")
