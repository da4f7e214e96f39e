import { resolve } from "node:path";
import type { Command } from "commander";
import { packagePath } from "../../base/package-path.js";
import { HOOK_EVENTS } from "../../integrations/hook/answer-hook.js";
import { type HookFlags, loadHookConfig, runHook } from "../hook/run-hook.js";
import { print } from "../output.js";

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

async function hook(flags: HookFlags & { printSettings?: boolean }): Promise<void> {
  if (!flags.printSettings) return print(await runHook(flags));
  // A mistake is better met here than as a refusal of every write.
  await loadHookConfig(flags);
  print(`${JSON.stringify(settingsFor(flags), null, 2)}\n`);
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
