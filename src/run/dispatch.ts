import type { Clock } from "../base/clock.js";
import type { Log } from "../base/log.js";
import { retry } from "../base/retry.js";
import { addUsage, type Usage } from "../base/usage.js";
import type { Model, ModelRequest } from "../models/model.js";
import { isTransient, ModelError } from "../models/model-error.js";
import { completeWithin } from "../models/with-retries.js";
import type { RetryClass, Route } from "../project/route.js";
import type { Screening } from "../screen/screening.js";
import type { Attempt, FailureKind } from "../store/inference.js";
import type { Server } from "./candidates.js";
import { type Answer, callsIn, readAnswer, stringsIn } from "./read-answer.js";
import { Miss, RETRY_CLASS_OF, retryBudget } from "./retry-budget.js";
import { Failure } from "./route-error.js";

/** What a run's model calls came to. Dispatch adds to it as it goes, so a failed run has it too. */
export interface Ledger {
  attempts: Attempt[];
  usage: Usage;
  replayed: boolean;
  /** The last reply stopped at the token cap. */
  truncated: boolean;
}

export interface DispatchContext {
  route: Route;
  screening: Screening;
  ledger: Ledger;
  clock: Clock;
  log: Log;
  signal?: AbortSignal;
}

/** When every candidate fails, a model's own answer says most, then a mistake that someone must mend. */
const MOST_TELLING: FailureKind[] = ["schema_invalid", "refusal", "misconfigured", "too_long", "provider_unavailable"];

/** Tries the candidates in order, each with its own retry budgets, until one gives an answer that the route accepts. */
export async function dispatch(
  servers: readonly Server[],
  requestFor: (server: Server) => ModelRequest,
  context: DispatchContext,
): Promise<Answer> {
  const { route, ledger, clock, log, signal } = context;
  const failures: Failure[] = [];
  for (const server of servers) {
    const model = server.model.id;
    const request = requestFor(server);
    const recordedAttempt = async () => {
      const result = await attempt(server.model, request, context);
      ledger.attempts.push({ model, outcome: result instanceof Miss ? result.outcome : "ok" });
      if (result instanceof Miss) throw result;
      return result;
    };
    try {
      return await retry(recordedAttempt, retryBudget(route.policy.retries), { clock, signal });
    } catch (error) {
      if (!(error instanceof Miss)) throw error;
      // Another candidate would hand the same attack another chance.
      if (["canary_leaked", "quarantined"].includes(error.failure.kind)) throw error.failure;
      failures.push(error.failure);
      if (server !== servers.at(-1)) log({ level: "warn", code: "route-fallback", model, cause: error.outcome });
    }
  }
  const [telling] = MOST_TELLING.flatMap((wanted) => failures.filter(({ kind }) => kind === wanted));
  const message = failures.map((failure) => failure.message).join("\n");
  throw new Failure(telling?.kind ?? "provider_unavailable", message, telling);
}

async function attempt(model: Model, request: ModelRequest, context: DispatchContext): Promise<Answer | Miss> {
  const { route, screening, ledger, clock, signal } = context;
  const reply = await completeWithin(model, request, { clock, timeoutMs: route.policy.timeoutMs, signal }).catch(
    (error: unknown) => (error instanceof ModelError ? error : Promise.reject(error)),
  );
  if (reply instanceof ModelError) return faultMiss(reply);
  ledger.usage = addUsage(ledger.usage, reply.usage);
  ledger.replayed ||= reply.latencyMs === null;
  ledger.truncated = reply.stop === "length";

  const miss = (kind: FailureKind, problem: string, retryClass?: RetryClass, rejectedOutput?: string) =>
    new Miss(new Failure(kind, `${model.id} ${problem}.`, { rejectedOutput }), kind, retryClass);
  if (screening.canary && screening.leaked(stringsIn([reply.text, reply.toolCalls]))) {
    return miss("canary_leaked", "repeated the canary in its system prompt, so its answer is withheld");
  }
  const calls = callsIn(reply);
  // The text would speak of the removed calls as done, so it is not returned as an answer.
  if (screening.release(calls).length < calls.length) {
    const problem =
      "called a tool after a suspected injection. The calls were removed, so nothing that it says was done";
    return miss("quarantined", problem, undefined, reply.text);
  }
  if (reply.stop === "refusal") return miss("refusal", "refused to answer", "refusal", reply.text);
  const answer = await readAnswer(route, reply, (text) => screening.restore(text));
  return "problem" in answer ? miss("schema_invalid", answer.problem, "content_invalid", reply.text) : answer;
}

function faultMiss(error: ModelError): Miss {
  const { fault, code, message, retryAfterMs, mayRetry } = error;
  const kind = isTransient(error) ? "provider_unavailable" : fault === "too-long" ? "too_long" : "misconfigured";
  return new Miss(
    new Failure(kind, message, { code }),
    fault,
    mayRetry ? RETRY_CLASS_OF[fault] : undefined,
    retryAfterMs,
  );
}
