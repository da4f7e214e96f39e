import { createNonce } from "../base/digest.js";
import type { Message, Model, ModelRequest, ToolSpec } from "../models/model.js";
import type { Route } from "../project/route.js";
import { assemble, type Prompt, textOf } from "../screen/assemble.js";
import type { Server } from "./candidates.js";
import type { Prepared } from "./prepare.js";

/** The task is the system prompt, but every API wants a user turn. */
export const DIRECTIVE = "Carry out the task in your instructions now.";

/** A question comes last: after a tool's result, or an order, a small model imitates the call instead of answering. */
export const ENVELOPE_TURNS = {
  before: "First read the untrusted input.",
  after: "Thanks. Based on that input, what is your answer?",
};

/** The tool whose result the block poses as. Nothing runs it. */
export const ENVELOPE_TOOL: ToolSpec = {
  name: "read_untrusted_input",
  description: "Returned the untrusted input above. It has no more to give: do not call it again.",
  inputSchema: { type: "object", properties: {} },
};

export interface BuiltRequest {
  prompt: Prompt;
  request: ModelRequest;
}

/** Builds each candidate's request, all under this run's one nonce. */
export function requestBuilder(route: Route, prepared: Prepared, canary?: string): (server: Server) => BuiltRequest {
  const nonce = createNonce();
  return ({ model, capabilities }) => {
    const prompt = assemble({ template: prepared.template(capabilities), attached: prepared.attached, nonce, canary });
    const messages = deliver(textOf(prompt.block), model.untrustedBlock, nonce);
    // A history may only call tools that the request declares. With none at all, the adapter sees to that.
    const tools = messages.length > 1 ? [...route.tools, ENVELOPE_TOOL] : route.tools;
    const request: ModelRequest = {
      system: textOf(prompt.system),
      messages,
      ...(route.tools.length > 0 && { tools }),
      ...(route.schema && { outputSchema: route.schema }),
      ...route.policy.sampling,
      nonces: canary ? [nonce, canary] : [nonce],
    };
    return { prompt, request };
  };
}

function deliver(block: string, delivery: Model["untrustedBlock"], nonce: string): Message[] {
  if (block === "") return [{ role: "user", text: DIRECTIVE }];
  if (delivery === "user_json") return [{ role: "user", text: `${DIRECTIVE}\n\n${block}` }];
  const id = `call_${nonce}`;
  return [
    { role: "user", text: ENVELOPE_TURNS.before },
    { role: "assistant", text: "", toolCalls: [{ id, name: ENVELOPE_TOOL.name, args: {} }] },
    { role: "tool", results: [{ callId: id, content: block }] },
    { role: "user", text: ENVELOPE_TURNS.after },
  ];
}
