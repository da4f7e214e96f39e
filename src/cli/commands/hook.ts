import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { parseExactJson } from "../../base/json.js";
import { stderrLog } from "../../base/log.js";
import { packagePath } from "../../base/package-path.js";
import { holdsIdentifiers } from "../../base/rig-config.js";
import type { GuardsOptions } from "../../guard/build-guards.js";
import { refuseUnmaskedModel } from "../../guard/unmasked-model.js";
import { answerHook, HOOK_EVENTS } from "../../integrations/hook/answer-hook.js";
import { print } from "../output.js";

interface HookFlags {
  project?: string;
  model?: string;
  stateDir?: string;
  sendsIdentifiers?: boolean;
  printSettings?: boolean;
}

/** Long enough for both stages of a slow moderator. */
const TIMEOUT_SECONDS = 120;

export function define(command: Command): void {
  command
    .option("--print-settings", "print the settings to paste into Claude Code, with the other options given here")
    .option("--project <folder>", "the folder that holds rig.yaml (without this, none is read)")
    .option("--model <model>", "the moderator (default: rig.yaml's, or builtin)")
    .option("--state-dir <folder>", "where conversations' state is kept (default: ~/.local/state/modelrig/hook)")
    .option("--sends-identifiers", "in a phi or pii project: the client's model may read identifiers, unmasked")
    .action(hook);
}

async function hook(flags: HookFlags): Promise<void> {
  if (flags.printSettings) {
    // A mistake is better met here than as a refusal of every write.
    await loadConfig(flags);
    return print(`${JSON.stringify(settingsFor(flags), null, 2)}\n`);
  }
  const { XDG_STATE_HOME, CLAUDE_PROJECT_DIR } = process.env;
  const answer = await answerHook(parseExactJson(await text(process.stdin)), {
    stateDir: flags.stateDir ?? join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "modelrig", "hook"),
    projectDir: CLAUDE_PROJECT_DIR || undefined,
    log: stderrLog,
    loadConfig: () => loadConfig(flags),
  });
  print(`${JSON.stringify(answer)}\n`);
}

async function loadConfig({ project: folder, model, sendsIdentifiers }: HookFlags): Promise<GuardsOptions> {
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

function settingsFor({ project, model, stateDir, sendsIdentifiers }: HookFlags): object {
  const options = Object.entries({
    "--project": project && resolve(project),
    "--model": model,
    "--state-dir": stateDir && resolve(stateDir),
  });
  const words = [
    process.execPath,
    packagePath("bin", "modelrig.js"),
    "hook",
    ...options.flatMap(([flag, value]) => (value ? [flag, value] : [])),
    ...(sendsIdentifiers ? ["--sends-identifiers"] : []),
  ];
  const command = words
    .map((word) => (/^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
  const entry = (event: string) => {
    const hooks = [
      { type: "command", command, timeout: TIMEOUT_SECONDS, ...(event === "PreToolUse" && { onFailure: "block" }) },
    ];
    return [event, [event === "UserPromptSubmit" ? { hooks } : { matcher: "*", hooks }]];
  };
  return { hooks: Object.fromEntries(HOOK_EVENTS.map(entry)) };
}
