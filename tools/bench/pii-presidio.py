"""Times Presidio's default analysis of each text in a JSON list, and writes its spans. JSON in, JSON out."""

import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "sidecar"))
from analyzer import create_analyzer  # noqa: E402

texts = json.load(sys.stdin.buffer)
analyzer = create_analyzer()
started = time.process_time()
results = [analyzer.analyze(text, language="en") for text in texts]
seconds = time.process_time() - started


def utf16(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le")) // 2


spans = [
    [{"start": utf16(text, r.start), "end": utf16(text, r.end), "type": r.entity_type, "confidence": r.score} for r in found]
    for text, found in zip(texts, results)
]
json.dump({"spans": spans, "seconds": seconds}, sys.stdout)
