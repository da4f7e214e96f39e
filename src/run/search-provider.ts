import type { Clock } from "../base/clock.js";
import { isTimeout, withDeadline } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { HttpError } from "../base/http.js";
import { retry } from "../base/retry.js";
import type { Policy, RetryClass } from "../project/route.js";
import { Miss, retryBudget } from "./retry-budget.js";
import { Failure } from "./route-error.js";
import { readSearchResult, type SearchResult } from "./run-input.js";

/** One attempt, with no retry or timeout of its own. The query has already been masked. */
export type SearchProvider = (query: string, signal: AbortSignal) => Promise<SearchResult[]>;

/** A failed search. With no `retry` class it is a mistake in the configuration. It never quotes the query. */
export class SearchError extends ModelrigError {
  override readonly name = "SearchError";
  readonly retry: RetryClass | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(code: string, message: string, retry?: RetryClass, retryAfterMs?: number) {
    super(`search/${code}`, message);
    this.retry = retry;
    this.retryAfterMs = retryAfterMs;
  }
}

/** Searches under the route's timeout and retry budgets. A run never goes on without the search that it asked for. */
export async function searchWithin(
  provider: SearchProvider,
  query: string,
  { policy, clock, signal }: { policy: Policy; clock: Clock; signal?: AbortSignal },
): Promise<SearchResult[]> {
  const attempt = async () => {
    try {
      const results = await withDeadline(clock, policy.timeoutMs, signal, (deadline) => provider(query, deadline));
      return results.map(readSearchResult);
    } catch (error) {
      signal?.throwIfAborted();
      const { code, message, retry: retryClass, retryAfterMs } = asSearchError(error, policy.timeoutMs);
      const failure = new Failure(retryClass ? "search_unavailable" : "misconfigured", message, { code });
      throw new Miss(failure, code, retryClass, retryAfterMs);
    }
  };
  return retry(attempt, retryBudget(policy.retries), { clock, signal }).catch((error: unknown) => {
    throw error instanceof Miss ? error.failure : error;
  });
}

/** Another's error may quote the query, so only its kind is kept. */
function asSearchError(error: unknown, timeoutMs: number): SearchError {
  if (error instanceof SearchError) return error;
  if (error instanceof HttpError && (error.reason === "tls" || error.reason === "proxy")) {
    return new SearchError("bad-request", error.message);
  }
  if (isTimeout(error)) return new SearchError("timeout", `The search gave no answer in ${timeoutMs} ms.`, "timeout");
  return new SearchError("failed", "The search provider could not be reached, or gave no list of results.", "network");
}
