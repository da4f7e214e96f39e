import { cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../support/cli.js";

/**
 * A copy of a project that release 0.1.0 wrote, with invented content and a mock model. Never rewrite v1/: users
 * hold files like these. Its `.modelrig` is kept as `state`, since git ignores the real name.
 */
export function storedProject() {
  const cwd = tempFolder();
  cpSync(join(import.meta.dirname, "v1"), cwd, { recursive: true });
  renameSync(join(cwd, "state"), join(cwd, ".modelrig"));
  return cwd;
}

export const REPLAY_EVAL = "eval data/cases.jsonl --model openai/ok --replay runs/eval.recording.jsonl".split(" ");
export const REPLAY_BAKEOFF =
  "bakeoff brief --cases data/brief.jsonl --margin 50% --attacks 1 --replay runs/bakeoff.recording.jsonl".split(" ");
