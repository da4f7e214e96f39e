import { join } from "node:path";
import { silentLog } from "../../src/base/log.js";
import { answerHook } from "../../src/integrations/hook/answer-hook.js";
import { tempFolder } from "../support/cli.js";

export const ROOT = "/home/sam/shop";
export const bash = (stdout) => ({ stdout, stderr: "", interrupted: false });
export const file = (filePath, content) => ({
  type: "text",
  file: { filePath, content, numLines: 1, startLine: 1, totalLines: 1 },
});

/** One conversation. Each event goes through the files on disk, as it does between processes. */
export function conversation({ config = {}, stateDir = join(tempFolder(), "state"), cwd = ROOT, id = "s1" } = {}) {
  const send = (hook_event_name, fields) =>
    answerHook(
      { session_id: id, transcript_path: "t.jsonl", cwd, hook_event_name, tool_use_id: "u1", ...fields },
      { stateDir, log: silentLog, loadConfig: () => config },
    );
  const before = (tool_name, tool_input) => send("PreToolUse", { tool_name, tool_input });
  return {
    stateDir,
    send,
    before,
    prompt: (prompt, source) => send("UserPromptSubmit", { prompt, source }),
    after: (tool_name, tool_input, tool_response) => send("PostToolUse", { tool_name, tool_input, tool_response }),
    decision: async (name, input) => (await before(name, input)).hookSpecificOutput?.permissionDecision ?? "pass",
  };
}
