import { digest } from "../core/digest.js";
import { leavesOf } from "../core/leaves-of.js";
import { silentLog } from "../core/log.js";
import { buildGuards } from "../guard/build-guards.js";
import { finalVerdict } from "../guard/verdict.js";

const MAX_REMEMBERED = 20_000;

/**
 * Judges what a server says for itself. That text addresses the model by design, which is just what a moderator
 * model is told to flag, and a listing would cost a call for each entry. So the embedded detectors judge it.
 */
export interface ServerTextCheck {
  /** A tool's definition, an entry of a listing, a progress or log message. */
  passesAsDescription(value: unknown): Promise<boolean>;
  /** Text whose purpose is to ask something: a server's instructions, a prompt, a sampling or input request. */
  passesAsRequest(value: unknown): Promise<boolean>;
}

/** `enabled` and `except` are the tripwire's. */
export function serverTextCheck({ enabled, except }: { enabled: boolean; except?: string[] }): ServerTextCheck {
  const config = { enabled, except };
  const guards = buildGuards({ tripwire: config, moderation: config, log: silentLog, env: {} });
  const remembered = new Map<string, Promise<boolean>>();
  const isAllowed = async (check: Parameters<typeof finalVerdict>[0]) => (await finalVerdict(check)).allowed;

  return {
    passesAsDescription(value) {
      const key = digest([value]);
      const passes = remembered.get(key) ?? isAllowed(guards.checkToolResult(value));
      if (remembered.size >= MAX_REMEMBERED) remembered.clear();
      remembered.set(key, passes);
      return passes;
    },
    passesAsRequest: (value) => isAllowed(guards.checkMessage(leavesOf(value).join("\n"))),
  };
}

/** A server chooses its tools' names, so only one that cannot hold a sentence goes to a log. */
export function nameForLog(name: unknown): string {
  return typeof name === "string" && /^[\w./-]{1,64}$/.test(name) ? name : "(unusual name)";
}
