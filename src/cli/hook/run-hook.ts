import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseExactJson } from "../../base/json.js";
import { stderrLog } from "../../base/log.js";
import { holdsIdentifiers } from "../../base/rig-config.js";
import type { GuardsOptions } from "../../guard/build-guards.js";
import { refuseUnmaskedModel } from "../../guard/unmasked-model.js";
import { answerHook } from "../../integrations/hook/answer-hook.js";

export interface HookFlags {
  project?: string;
  model?: string;
  stateDir?: string;
  sendsIdentifiers?: boolean;
}

/** Reads one event from stdin, and gives the line that answers it. */
export async function runHook(flags: HookFlags): Promise<string> {
  const { XDG_STATE_HOME, CLAUDE_PROJECT_DIR } = process.env;
  const answer = await answerHook(parseExactJson(await text(process.stdin)), {
    stateDir: flags.stateDir ?? join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "modelrig", "hook"),
    projectDir: CLAUDE_PROJECT_DIR || undefined,
    log: stderrLog,
    loadConfig: () => loadHookConfig(flags),
  });
  return `${JSON.stringify(answer)}\n`;
}

export async function loadHookConfig({ project: folder, model, sendsIdentifiers }: HookFlags): Promise<GuardsOptions> {
  // The client starts the hook inside any repository, whose rig.yaml could disarm it or run code.
  if (folder === undefined) return { moderator: model };
  const project = (await import("../../project/load-project.js")).loadProject(folder);
  const { config } = project;
  refuseUnmaskedModel("the hook", "command", {
    isClassified: holdsIdentifiers(config.classification),
    sendsIdentifiers,
  });
  return { ...config, moderator: model ?? config.moderator, keepIn: project };
}
