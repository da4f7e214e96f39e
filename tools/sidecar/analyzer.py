"""Presidio with its default configuration, kept off the network."""

import os

# The email recognizer would otherwise download the public suffix list. An empty value selects the bundled copy.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""

from presidio_analyzer import AnalyzerEngine  # noqa: E402


def create_analyzer() -> AnalyzerEngine:
    analyzer = AnalyzerEngine()
    analyzer.analyze("Loads the model now, and not during the first request.", language="en")
    return analyzer
