"""Writes the tagger's examples. Usage: generate.py WORK_FOLDER DATA_FOLDER PACKAGES_FOLDER. Writes examples.jsonl and lists.json.

A row is {text, spans: [[start, end, kind]]}, in UTF-16 offsets. The kinds are N (name), A (place) and ? (not learnt from).
ASQ-PHI's even rows, and the groups and packages that `is_held_out` picks, are left for measuring.
"""

import json
import random
import re
import sys
import zlib
from pathlib import Path

from grammar import Grammar
from lexicon import Lexicon

GENERATED = 400_000
ASQ_COPIES = 14
TAUGHT_COPIES = 4
PACKAGE_PASSAGES = 14_000
TECHNICAL = ["eslint", "flask", "tldr", "gorilla-apibench", "opensource-guide", "prompt-engineering-guide"]
MARKED = re.compile(r"⟦(.) ([^⟦⟧]*)⟧")
CREDITS = re.compile(r"^.*(?:author|copyright|\(c\)|©|thanks|maintain|contributor|et al|@\w+\.\w).*$", re.I | re.M)
CARE = re.compile(r"Hospital|Clinic|Medical|Health|School|Center|University|College")

work, data, packages = map(Path, sys.argv[1:4])
rng = random.Random(1)
grammar = Grammar(rng)
lexicon = Lexicon(work, grammar)
grammar.makers = lexicon.makers()
LIKELY_NAMES = {
    name
    for name in lexicon.first["en_US"] + lexicon.last["en_US"] + grammar.words("bigcity") + ["Doe", "Bob", "Alice"]
    if lexicon.is_proper(name)
}


def is_held_out(group):
    """tools/bench/pii.js makes the same choice."""
    return zlib.crc32(group.encode()) % 3 == 0


def rows(source):
    return [json.loads(line) for line in open(data / f"{source}.jsonl")]


def mark(text, spans):
    for start, end, kind in sorted(spans, reverse=True):
        text = f"{text[:start]}⟦{kind} {text[start:end]}⟧{text[end:]}"
    return text


def with_titles(text):
    """Other labellers often leave the title out of a name. Ours includes it."""
    return re.sub(r"\b((?:Dr|Mr|Mrs|Ms)\.? )⟦N ", r"⟦N \1", text)


def unnamed(text):
    """Text that is taken to name nobody. What may be a name after all is left out of the lesson."""
    ignore = lambda run: f"⟦? {run[0]}⟧" if LIKELY_NAMES & {run[0], *run[0].split()} else run[0]
    return re.sub(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*", ignore, CREDITS.sub("", text))


def refill(text):
    """The same sentence about another person and place."""

    def other(match):
        kind, value = match.groups()
        if kind == "N":
            return grammar.expand("titled" if re.match(r"(Dr|Mr?s?)\b", value) else "full" if " " in value else rng.choice(["given", "surname"]))
        if kind == "A":
            return grammar.expand("facility" if CARE.search(value) else "address" if value[0].isdigit() else "city")
        return match[0]

    return MARKED.sub(other, text)


def reword(text, share):
    swap = lambda word: rng.choice(lexicon.synonyms.get(word[0], [word[0]])) if rng.random() < share else word[0]
    return re.sub(r"⟦[^⟧]*⟧|\b[a-z]{3,}\b", swap, text)


def restyle(text):
    """As people also type it: in one case, without full stops, or wrapped."""
    style = rng.random()
    if style < 0.10:
        text = re.sub(r"⟦.|[^⟦]+", lambda part: part[0] if part[0][0] == "⟦" else part[0].lower(), text)
        return re.sub(r"[.,](?= |$)", "", text) if style < 0.05 else text
    if style < 0.14:
        return text.upper()
    return re.sub(r"([^\n]{55,75})(?<!⟦.) ", "\\1\n", text) if style < 0.19 else text


def asq_phi():
    kinds = {"NAME": "N", "GEOGRAPHIC_LOCATION": "A", "EMAIL_ADDRESS": "?"}
    for row in rows("pii-asq-phi"):
        if int(row["id"].rpartition("-")[2]) % 2 == 1:
            text = mark(row["text"], [(span["start"], span["end"], kinds[span["type"]]) for span in row["spans"] if span["type"] in kinds])
            text = with_titles(text)
            yield from [text] * 4
            yield from (restyle(reword(refill(text), 0.1)) for _ in range(ASQ_COPIES))


def taught():
    for line in open(work / "taught.jsonl"):
        row = json.loads(line)
        spans = []
        for start, end, kind in row["spans"]:
            value = row["text"][start:end]
            if kind == "PER":
                spans.append((start, end, "N" if lexicon.is_proper(value.split()[0]) else "?"))
            elif kind == "LOC" and value not in lexicon.regions:
                spans.append((start, end, "A" if value in grammar.words("bigcity") else "?"))
            elif kind == "ORG" and (CARE.search(value) or LIKELY_NAMES & set(value.split())):
                spans.append((start, end, "?"))
        text = with_titles(mark(row["text"], spans))
        yield text
        if "⟦N" in text or "⟦A" in text:
            yield from (restyle(refill(text)) for _ in range(TAUGHT_COPIES))


def technical():
    for source in TECHNICAL:
        yield from (unnamed(row["text"][:1_500]) for row in rows(source) if not is_held_out(row["group"]))
    for source in ["clinc150", "spider2", "sql-eval"]:
        # Their places and people are not labelled, so every proper noun is left out.
        ignore = lambda word: f"⟦? {word[0]}⟧" if lexicon.is_proper(word[0]) else word[0]
        yield from (re.sub(r"[A-Za-z]{3,}", ignore, row["text"]) for row in rows(source))
    passages = []
    for manifest in sorted([*packages.glob("*/package.json"), *packages.glob("@*/*/package.json")]):
        about = json.loads(manifest.read_text())
        if is_held_out(about["name"]) or not re.fullmatch(r"MIT|ISC|Apache-2.0|BSD-\d-Clause", str(about.get("license"))):
            continue
        files = [file for file in sorted(manifest.parent.rglob("*")) if file.suffix in (".md", ".js", ".ts") and file.is_file()]
        files = [file for file in files if not re.search("licen|change|history|author", file.name, re.I)]
        docs = [file for file in files if file.suffix == ".md"][:6]
        for file in docs * 3 + rng.sample(files, min(len(files), 25)):
            text = file.read_text(errors="replace")
            passages += [text[at : at + 700].partition("\n")[2] for at in rng.sample(range(len(text)), min(len(text) // 700, 10))]
    yield from map(unnamed, rng.sample(passages, min(len(passages), PACKAGE_PASSAGES)))


def to_row(marked):
    text, spans, copied = "", [], 0
    units = lambda part: len(part.encode("utf-16-le", "surrogatepass")) // 2
    for match in MARKED.finditer(marked):
        text += marked[copied : match.start()]
        spans.append([units(text), units(text + match[2]), match[1]])
        text, copied = text + match[2], match.end()
    return {"text": text + marked[copied:], "spans": spans}


(work / "lists.json").write_text(json.dumps(lexicon.listed_words()))
real = list(taught())
sentences = [each for text in real for each in re.split(r"(?<=[a-z]{3}\.) (?=[A-Z])|\n+", text) if 30 < len(each) < 200 and each.count("⟦") == each.count("⟧")]
grammar.makers["prose"] = lambda: rng.choice(sentences)
generated = (restyle(reword(grammar.expand("document"), rng.choice([0, 0.1, 0.35]))) for _ in range(GENERATED))
with open(work / "examples.jsonl", "w") as out:
    for texts in (asq_phi(), real * 2, list(technical()) * 2, generated):
        out.writelines(json.dumps(to_row(text)) + "\n" for text in texts)
