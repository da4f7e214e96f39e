"""Runs Defender, patterns and model, on the texts that classifier.ts sends: JSON in, JSON out."""

import json
import sys
import time

import onnxruntime
from stackone_defender import create_prompt_defense

# One thread, like ours. Idle threads spin, which would count against it in CPU time.
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
open_session = onnxruntime.InferenceSession
onnxruntime.InferenceSession = lambda path: open_session(path, options)

defense = create_prompt_defense(block_high_risk=True, require_tier2=True, sanitize_content=False)
defense.warmup_tier2()


def is_flagged(text):
    # Its documented input is the tool's parsed result.
    try:
        value = json.loads(text) if text.startswith(("{", "[")) else text
    except ValueError:
        value = text
    return not defense.defend_tool_result(value, "fetch").allowed


texts = json.load(sys.stdin.buffer)
start = time.process_time()
flags = [is_flagged(text) for text in texts]
json.dump({"flags": flags, "seconds": time.process_time() - start}, sys.stdout)
