import type { Clock } from "../core/clock.js";
import { isTimeout, withDeadline } from "../core/deadline.js";
import type { Model, ModelReply, ModelRequest } from "./model.js";
import { ModelError } from "./model-error.js";

/** One model call that fails with the fault `timeout` when it takes longer than `timeoutMs`. */
export async function completeWithin(
  model: Model,
  request: ModelRequest,
  { clock, timeoutMs, signal }: { clock: Clock; timeoutMs: number; signal?: AbortSignal },
): Promise<ModelReply> {
  try {
    return await withDeadline(clock, timeoutMs, signal, (deadline) => model.complete(request, deadline));
  } catch (error) {
    if (signal?.aborted || !isTimeout(error)) throw error;
    throw new ModelError("timeout", `${model.id} gave no answer in ${timeoutMs} ms.`);
  }
}
