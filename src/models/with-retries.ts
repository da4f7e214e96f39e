// How the runtime calls a model: within a deadline, or again after a transient fault. Both check the reply's shape.
import { type Clock, isTimeout, withDeadline } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { fieldsOf } from "../base/json.js";
import { MAX_RETRY_DELAY_MS, type RetryDelay, retry } from "../base/retry.js";
import { type Model, type ModelReply, type ModelRequest, type OnText, trackText } from "./model.js";
import { isTransient, ModelError, type TransientFault } from "./model-error.js";

/** One model call that fails with the fault `timeout` when it takes longer than `timeoutMs`. */
export async function completeWithin(
  model: Model,
  request: ModelRequest,
  { clock, timeoutMs, signal, onText }: { clock: Clock; timeoutMs: number; signal?: AbortSignal; onText?: OnText },
): Promise<ModelReply> {
  const stream = trackText(onText);
  try {
    const call = (deadline: AbortSignal) => model.complete(request, deadline, stream.onText);
    const reply = checkReply(model, await withDeadline(clock, timeoutMs, signal, call));
    stream.finish(reply.text);
    return reply;
  } catch (error) {
    if (signal?.aborted || !isTimeout(error)) throw error;
    throw new ModelError("timeout", `${model.id} gave no answer in ${timeoutMs} ms.`);
  }
}

export interface Setback {
  fault: TransientFault;
  /** The retries made so far. */
  retried: number;
  /** The wait before the next one. */
  delayMs: number;
}

/**
 * Calls again after a transient fault, with a growing wait, for as long as `mayRetry` says so.
 * A call that has streamed some text isn't made again, because its reader would get two beginnings.
 */
export function withRetries(model: Model, clock: Clock, mayRetry: (setback: Setback) => boolean): Model {
  return {
    ...model,
    async complete(request, signal, onText) {
      const stream = trackText(onText);
      const delayAfter: RetryDelay = (error, { retried, backoffMs }) => {
        if (!isTransient(error) || !error.mayRetry || stream.hasBegun()) return undefined;
        const delayMs = Math.min(MAX_RETRY_DELAY_MS, error.retryAfterMs ?? backoffMs);
        return mayRetry({ fault: error.fault, retried, delayMs }) ? delayMs : undefined;
      };
      const call = () => model.complete(request, signal, stream.onText);
      const reply = checkReply(model, await retry(call, delayAfter, { clock, signal }));
      stream.finish(reply.text);
      return reply;
    },
  };
}

const STOPS: unknown[] = ["end", "tool_calls", "length", "refusal"] satisfies ModelReply["stop"][];

/** A model written by hand may leave a field out, which would otherwise fail far from here, or count as no cost. */
function checkReply(model: Model, reply: ModelReply): ModelReply {
  const { text, toolCalls, stop, usage } = fieldsOf(reply);
  const { calls, inputTokens, outputTokens, costUsd } = fieldsOf(usage);
  const hasUsage = [calls, inputTokens, outputTokens, costUsd === null ? 0 : costUsd].every(Number.isFinite);
  const lacking = [
    typeof text !== "string" && "`text`, a string",
    !Array.isArray(toolCalls) && "`toolCalls`, a list that may be empty",
    !STOPS.includes(stop) && `\`stop\`, one of ${STOPS.join(", ")}`,
    !hasUsage && "`usage`, such as { calls: 1, inputTokens: 0, outputTokens: 0, costUsd: null }",
  ].filter(Boolean);
  if (lacking.length === 0) return reply;
  throw new ModelrigError("model/bad-reply", `The reply of ${model.id}'s \`complete\` lacks ${lacking.join("; ")}.`);
}
