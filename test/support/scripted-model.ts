import { type Clock, sleep, systemClock } from "../../src/base/clock.js";
import type { Model, ModelReply, ModelRequest, Price } from "../../src/models/model.js";
import { type Fault, ModelError } from "../../src/models/model-error.js";

/** What the model does with one call. A string is short for `{ text }`. */
export type Step =
  | string
  | {
      text?: string;
      /** Short for `text: JSON.stringify(json)`. */
      json?: unknown;
      toolCalls?: { name: string; args?: unknown; id?: string }[];
      stop?: ModelReply["stop"];
      native?: unknown;
      usage?: Partial<ModelReply["usage"]>;
      /** Waits on the injected clock first. */
      delayMs?: number;
      /** Fails with a `ModelError`. */
      fault?: Fault;
      retryAfterMs?: number;
      /** Answers only by rejecting when the call is aborted. */
      hang?: boolean;
    };

/** One step for every call, a list whose last step repeats, or a function of the request and its number. */
export type Script<S, R> = S | S[] | ((request: R, index: number) => S | Promise<S>);

export async function nextStep<S, R>(script: Script<S, R>, request: R, index: number) {
  const given = typeof script === "function" ? await (script as (r: R, i: number) => S)(request, index) : script;
  const step = Array.isArray(given) ? given[Math.min(index, given.length - 1)] : given;
  return (typeof step === "string" ? { text: step } : step) as Exclude<S, string>;
}

/**
 * An in-process model. `requests` holds what it was asked.
 *
 *     const agent = scriptedModel([{ toolCalls: [{ name: "read_page" }] }, "Done."]);
 *     const moderator = scriptedModel({ text: "yes", delayMs: 5_000 }, { clock });
 */
export function scriptedModel(
  script: Script<Step, ModelRequest>,
  options: { id?: string; clock?: Clock; untrustedBlock?: Model["untrustedBlock"]; price?: Price } = {},
): Model & { requests: ModelRequest[] } {
  const { id = "scripted/model", clock = systemClock, untrustedBlock = "user_json", price } = options;
  const requests: ModelRequest[] = [];
  return {
    id,
    untrustedBlock,
    price,
    requests,
    async complete(request, signal) {
      signal?.throwIfAborted();
      // A copy, so that later edits to the caller's history don't rewrite the record.
      const index = requests.push(structuredClone(request)) - 1;
      const step = await nextStep(script, request, index);
      signal?.throwIfAborted();
      if (step.hang) await new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
      if (step.delayMs) await sleep(clock, step.delayMs, signal);
      if (step.fault) throw new ModelError(step.fault, `${id} failed (${step.fault}).`, step.retryAfterMs);

      const text = step.json === undefined ? (step.text ?? "") : JSON.stringify(step.json);
      const toolCalls = (step.toolCalls ?? []).map((call, n) => ({ id: `call_${index}_${n}`, args: {}, ...call }));
      const inputTokens = Math.ceil(JSON.stringify([request.system, request.messages]).length / 4);
      const outputTokens = Math.ceil(text.length / 4);
      const costUsd = price ? (inputTokens * price.input + outputTokens * price.output) / 1e6 : 0;
      return {
        text,
        toolCalls,
        stop: step.stop ?? (toolCalls.length > 0 ? "tool_calls" : "end"),
        native: step.native,
        usage: { calls: 1, inputTokens, outputTokens, costUsd, ...step.usage },
        latencyMs: step.delayMs ?? 0,
      };
    },
  };
}
