"""Runs Defender's pattern tier on the workloads that patterns.js sends: JSON in, JSON out."""

import json
import sys
import time

from stackone_defender.classifiers.pattern_detector import PatternDetector

# By default it reads only the first 50,000 characters, which would not be the same job.
detector = PatternDetector({"max_analysis_length": sys.maxsize, "max_field_length": sys.maxsize})


def seconds(texts):
    start = time.process_time()
    for text in texts:
        detector.analyze(text)
    return time.process_time() - start


job = json.load(sys.stdin.buffer)
json.dump(
    {
        "seconds": [min(seconds(texts) for _ in range(job["rounds"])) for texts in job["workloads"]],
        "flags": [detector.analyze(text).suggested_risk in ("high", "critical") for text in job["cases"]],
    },
    sys.stdout,
)
