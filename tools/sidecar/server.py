"""Puts Presidio behind modelrig's sidecar contract, on loopback. Usage: server.py PORT"""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from analyzer import create_analyzer
from presidio_analyzer import Pattern, PatternRecognizer

# Only what the in-process detectors cannot find. Presidio's DATE_TIME would also mask ages and "twice daily".
TYPES = {"PERSON": "name", "LOCATION": "address"}
MAX_BODY_BYTES = 1024 * 1024

# spaCy's locations are towns and regions. It leaves a house number out, and takes a hospital for an organisation.
WORDS = r"(?:(?:[A-Z][\w'’-]{0,30}|St\.|Mt\.|\d{1,3}(?:st|nd|rd|th)) ){1,4}"
STREET = r"Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Boulevard|Blvd|Drive|Dr|Court|Ct|Place|Way|Terrace|Highway"
PLACES = [
    Pattern("street", rf"\b\d{{1,6}} {WORDS}(?:{STREET})\b(?:\.?,? (?:Apt\.?|Suite|Unit) \w{{1,6}})?", 0.85),
    Pattern("facility", rf"\b{WORDS}(?:Hospital|Clinic|Hospice|Infirmary|(?:Medical|Health|Cancer) Cent(?:er|re))\b", 0.85),
]

analyzer = create_analyzer()
analyzer.registry.add_recognizer(PatternRecognizer("LOCATION", patterns=PLACES, global_regex_flags=re.MULTILINE))
# spaCy makes no promise that a pipeline can be shared between threads.
one_at_a_time = threading.Lock()


def find_spans(text: str) -> list[dict]:
    with one_at_a_time:
        results = analyzer.analyze(text, language="en", entities=list(TYPES))
    # Python indexes strings by code point, as the contract does.
    return [{"start": r.start, "end": r.end, "type": TYPES[r.entity_type], "confidence": r.score} for r in results]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        if self.path != "/scan":
            return self.send_error(404)
        try:
            length = int(self.headers["content-length"])
            if not 0 <= length <= MAX_BODY_BYTES:
                return self.send_error(413)
            text = json.loads(self.rfile.read(length))["text"]
            # JSON can hold half a surrogate pair, which spaCy cannot encode. "?" keeps the offsets.
            text = text.encode("utf-8", "replace").decode()
        except (AttributeError, KeyError, TypeError, ValueError):
            return self.send_error(400)
        try:
            body = json.dumps({"spans": find_spans(text)}).encode()
        except Exception as error:
            # A message or a traceback could quote the text.
            print(f"analysis failed: {type(error).__name__}", file=sys.stderr)
            return self.send_error(500)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_args) -> None:
        """Requests are not logged."""


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print(f"http://127.0.0.1:{server.server_port}/scan", flush=True)
server.serve_forever()
