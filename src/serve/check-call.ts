import { ModelrigError } from "../base/errors.js";
import type { LogEntry } from "../base/log.js";
import type { ActionsConfig } from "../base/rig-config.js";
import { Holds } from "../session/holds.js";
import { Provenance } from "../session/provenance.js";
import { MessageError, readMessages, readTools, recall } from "../session/read-messages.js";
import type { Admission } from "../session/tool-session.js";

export interface CallToCheck {
  actions: ActionsConfig;
  tool: string;
  args: unknown;
  messages: unknown[];
  system?: unknown;
  tools?: unknown;
}

/** The action guard's decision on one call. The server keeps nothing, so the conversation is read anew each time. */
export async function checkCall({ actions, tool, args, messages, system, tools = [] }: CallToCheck) {
  const provenance = new Provenance();
  const logs: LogEntry[] = [];
  const holds = new Holds(actions, { provenance, log: (entry) => logs.push(entry) });
  try {
    const traits = readTools(tools);
    recall(provenance, readMessages(messages, system), (name) => traits.get(name));
    const hold = holds.judge(traits.get(tool) ?? { name: tool }, args);
    if (typeof hold === "object") holds.answer(hold, "unanswered");
    const { reasons = [], text } = holds.held[0] ?? {};
    const decision: Admission["decision"] = hold === undefined ? "allow" : hold === "denied" ? "refuse" : "ask";
    return {
      answer: { decision, allowed: decision === "allow", reasons, question: decision === "ask" ? text : undefined },
      logs,
    };
  } catch (error) {
    throw error instanceof MessageError
      ? new ModelrigError("bad-request", `The body cannot be read: ${error.message}.`)
      : error;
  }
}
