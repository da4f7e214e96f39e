"""Expands the files in grammar/.

`# symbol` starts a list with one choice a line, and `# symbol |` one with choices between bars. In a choice, `{symbol}`
expands a symbol, `{Symbol}` also gives it a capital, `{^symbol}` and `{_symbol}` put it in upper or lower case, and
`((a|b))` picks one. `⟦N …⟧` marks a name, `⟦A …⟧` a place, and `⟦? …⟧` text that training ignores. `¦`, `｛` and `｝`
stand for a bar and for braces.
"""

import re
from pathlib import Path

PIECE = re.compile(r"\(\(|\{[\^_]?\w+\}|.", re.S)
LITERALS = str.maketrans({"¦": "|", "｛": "{", "｝": "}"})


def parse(line, at=0, is_nested=False):
    """A list of choices, each a list of text and nested choices, and where it ends."""
    choices, open_brackets = [[]], 0
    while at < len(line):
        if is_nested and open_brackets == 0 and line.startswith("))", at):
            return choices, at + 2
        piece = PIECE.match(line, at)[0]
        at += len(piece)
        if piece == "((":
            nested, at = parse(line, at, True)
            choices[-1].append(nested)
        elif piece == "|":
            choices.append([])
        elif len(piece) > 1:
            choices[-1].append((piece[1:-1],))
        else:
            open_brackets += (piece == "(") - (piece == ")")
            is_continued = choices[-1] and isinstance(choices[-1][-1], str)
            choices[-1].append((choices[-1].pop() if is_continued else "") + piece.translate(LITERALS))
    if is_nested:
        raise ValueError(f"A choice is not closed in: {line}")
    return choices, at


def capitalise(text):
    return re.sub(r"^(⟦. )?(.)", lambda match: (match[1] or "") + match[2].upper(), text)


class Grammar:
    def __init__(self, rng):
        self.rng = rng
        self.rules = {}
        # Symbols that code supplies, each a function that gives a text.
        self.makers = {}
        for file in sorted((Path(__file__).parent / "grammar").glob("*.txt")):
            for line in file.read_text().splitlines():
                if line.startswith("# "):
                    choices = self.rules.setdefault(line.split()[1], [])
                elif line and not line.startswith("// "):
                    choices += parse(line.replace("\\n", "\n").replace("\\t", "\t"))[0]

    def words(self, symbol):
        return ["".join(choice) for choice in self.rules[symbol]]

    def expand(self, symbol):
        if symbol[0] == "^":
            return self.expand(symbol[1:]).upper()
        if symbol[0] == "_":
            return self.expand(symbol[1:]).lower()
        if symbol[0].isupper():
            return capitalise(self.expand(symbol.lower()))
        return self.makers[symbol]() if symbol in self.makers else self.pick(self.rules[symbol])

    def pick(self, choices):
        return "".join(
            part if isinstance(part, str) else self.expand(part[0]) if isinstance(part, tuple) else self.pick(part)
            for part in self.rng.choice(choices)
        )
