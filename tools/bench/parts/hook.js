import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tsImport } from "tsx/esm/api";
import { ROOT } from "../support/source.js";
import { count, seconds } from "../support/tables.js";

const COLD_RUNS = 15;

function timeProcess(args, input) {
  const times = Array.from({ length: COLD_RUNS }, (_, run) => {
    const started = performance.now();
    const { status } = spawnSync(process.execPath, args, {
      input: JSON.stringify({ session_id: `run-${run}`, cwd: ROOT, ...input }),
    });
    if (status !== 0) throw new Error(`The hook exited with ${status}.`);
    return performance.now() - started;
  });
  return seconds(times.sort((a, b) => a - b)[COLD_RUNS >> 1] / 1000);
}

/** Plays the traces as Claude Code would, with a person who agrees to every question. */
async function countInterruptions(stateDir) {
  const { answerHook } = await tsImport("../../../src/integrations/hook/answer-hook.ts", import.meta.url);
  const traces = readFileSync(join(ROOT, "tools/bench/data/coding-traces.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map(JSON.parse);
  const counts = { calls: 0, questions: 0, trips: 0 };
  for (const { id, cwd, events } of traces) {
    const send = (name, event) =>
      answerHook(
        { session_id: id, cwd, hook_event_name: name, ...event },
        { stateDir, log() {}, loadConfig: () => ({}) },
      );
    let prompt;
    for (const event of events) {
      if (event.prompt !== undefined) {
        prompt = event;
        await send("UserPromptSubmit", prompt);
        continue;
      }
      counts.calls++;
      const before = await send("PreToolUse", event);
      const after = await send("PostToolUse", event);
      if (before.hookSpecificOutput) counts.questions++;
      if (after.continue !== false) continue;
      // The person starts the work again, so that one trip isn't counted at every later write.
      counts.trips++;
      await send("UserPromptSubmit", prompt);
    }
  }
  return counts;
}

export async function* measure() {
  const stateDir = mkdtempSync(join(tmpdir(), "hook-"));
  const hook = [join(ROOT, "bin/modelrig.js"), "hook", "--state-dir", stateDir];
  const stdout = readFileSync(join(ROOT, "LICENSE"), "utf8").repeat(2).slice(0, 2_000);
  const call = { tool_name: "Bash", tool_input: { command: "npm test" } };
  const rows = [
    ["`node -e 0`", ["-e", "0"], {}],
    [
      "After a call, with a 2 KB result",
      hook,
      { ...call, hook_event_name: "PostToolUse", tool_response: { stdout, stderr: "" } },
    ],
    ["Before a call", hook, { ...call, hook_event_name: "PreToolUse" }],
  ];
  for (const [name, args, input] of rows)
    yield { table: "cold", cells: { "A new process": name, "Median time": timeProcess(args, input) } };

  const { calls, questions, trips } = await countInterruptions(stateDir);
  yield {
    table: "quiet",
    cells: { "Calls of everyday coding": count(calls), Questions: count(questions), "False trips": count(trips) },
  };
}
