"""Labels the people and places in public prose with a large model. Usage: teach.py WORK_FOLDER DATA_FOLDER.

Writes taught.jsonl. Generated text teaches the tagger clinical wording; this teaches it real sentences.
"""

import json
import random
import sys
from pathlib import Path

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

TEACHER = "dslim/bert-base-NER"
PASSAGES = {"llmail": 237, "workbench": 200, "self-instruct": 500, "govreport": 500, "qasper": 250}
PASSAGE_CHARS = 700

torch.set_num_threads(1)
work, data = map(Path, sys.argv[1:3])
tokenizer = AutoTokenizer.from_pretrained(TEACHER)
model = AutoModelForTokenClassification.from_pretrained(TEACHER, dtype=torch.bfloat16).eval()

texts = []
for source, count in PASSAGES.items():
    rows = [json.loads(line)["text"].replace("\\n", "\n") for line in open(data / f"{source}.jsonl")]
    for text in random.Random(1).sample(rows, min(count, len(rows))):
        # A letter's names are at both of its ends.
        texts.append(text if len(text) <= PASSAGE_CHARS else f"{text[:450].rpartition(' ')[0]} {text[-250:].partition(' ')[2]}")
texts.sort(key=len)

with open(work / "taught.jsonl", "w") as out, torch.inference_mode():
    for first in range(0, len(texts), 8):
        batch = texts[first : first + 8]
        encoded = tokenizer(batch, padding=True, truncation=True, return_offsets_mapping=True, return_tensors="pt")
        offsets = encoded.pop("offset_mapping").tolist()
        for text, places, labels in zip(batch, offsets, model(**encoded).logits.argmax(-1).tolist()):
            spans = []
            for (start, end), label in zip(places, labels):
                kind = model.config.id2label[label][2:]
                follows = spans and end > start and text[spans[-1][1] : start]
                if follows == "" and text[start - 1 : start + 1].isalpha() or follows in ("", " ") and kind == spans[-1][2]:
                    spans[-1][1] = end
                elif kind and end > start:
                    spans.append([start, end, kind])
            print(json.dumps({"text": text, "spans": spans}), file=out, flush=True)
